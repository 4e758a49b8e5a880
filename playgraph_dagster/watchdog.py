"""Tells a frozen service from a slow answer, which a socket's timeout cannot.

The call runs on a thread of its own. While it lasts, pings ask whether the service still answers.
Without pings, `silence_seconds` is simply the call's time limit.
"""

import math
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Event, Thread
from typing import TypeVar

from playgraph_dagster.errors import OutageError

Result = TypeVar("Result")

# A command has many steps. Once one has given up on a service, the next ones wait only this long.
SECOND_CHANCE_SECONDS = 2.0
_REMEMBERED_SECONDS = 30.0
_TURNS = 10


class SilenceError(OutageError):
    """The service did not answer."""


class OverdueError(OutageError):
    """The service answers, but the call has passed its time limit."""


class Watchdog:
    def __init__(self, service: str, silence_seconds: float, cure: str = "") -> None:
        self._service, self._silence_seconds, self._cure = service, silence_seconds, cure
        self._gave_up_at = -math.inf

    @property
    def has_just_given_up(self) -> bool:
        return time.monotonic() - self._gave_up_at < _REMEMBERED_SECONDS

    def give_up(self, symptom: str = "", cause: str = "") -> SilenceError:
        self._gave_up_at = time.monotonic()
        message = f"{self._service} did not answer{symptom}. {self._cure} {cause}"
        return SilenceError(message.strip())

    def call(
        self,
        work: Callable[[], Result],
        ping: Callable[[], bool] | None = None,
        limit_seconds: float = math.inf,
    ) -> Result:
        """Wait for `work` as long as `ping` keeps returning true, up to the limit.

        Work that is given up on, or interrupted, is left to end by itself or with its connection.
        """
        deadline, outcome = time.monotonic() + limit_seconds, in_background(work)
        # Turns are counted, not seconds, so that a pause of this process is not blamed on others.
        silent_turns, answered = 0, Event()
        while _is_pending_after(outcome, turn := self._patience(limit_seconds) / _TURNS):
            silent_turns += 1
            if answered.is_set():
                answered.clear()
                silent_turns, self._gave_up_at = 0, -math.inf
            is_overdue = time.monotonic() >= deadline
            if silent_turns >= (_TURNS // 2 if is_overdue else _TURNS):
                raise self.give_up(f" for {round(silent_turns * turn, 1):g} s")
            if is_overdue:
                raise OverdueError(
                    f"{self._service} did not finish a statement in time. "
                    "Check its load and the network, then try again."
                )
            if ping:  # A new one each turn, since one connection alone may be dead.
                in_background(lambda: answered.set() if ping() else None)
        result = outcome.result()
        self._gave_up_at = -math.inf
        return result

    def close(self, close: Callable[[], object]) -> None:
        """Closing a connection to a frozen service hangs too, so wait only briefly for it."""
        if not sys.is_finalizing():  # A thread that is started then never runs.
            wait([in_background(close)], 0.2 if self.has_just_given_up else SECOND_CHANCE_SECONDS)

    def _patience(self, limit_seconds: float) -> float:
        second_chance = SECOND_CHANCE_SECONDS if self.has_just_given_up else math.inf
        return min(self._silence_seconds, limit_seconds, second_chance)


def _is_pending_after(outcome: Future[Result], seconds: float) -> bool:
    try:
        outcome.exception(seconds)
    except TimeoutError:
        return True
    return False


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run it on a daemon thread. An executor's thread would keep the process from exiting."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=copy_context().run, args=(run,), name="watched", daemon=True).start()
    return outcome
