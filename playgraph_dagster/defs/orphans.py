"""Stops a run that Dagster has given up on.

Dagster interrupts a run through the code server that started it. If that has died, the run is
marked cancelled or failed, goes on writing, and in the end marks itself a success.
"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg

POLL_SECONDS = 3.0

_GIVEN_UP = (
    dg.DagsterRunStatus.CANCELING,
    dg.DagsterRunStatus.CANCELED,
    dg.DagsterRunStatus.FAILURE,
)


@contextmanager
def stopped_with_its_run() -> Iterator[None]:
    """Outside an op it does nothing."""
    ended = threading.Event()
    # A signal reaches only the main thread, which is where a launched run executes.
    if threading.current_thread() is threading.main_thread():
        with suppress(dg.DagsterInvariantViolationError):
            context = dg.OpExecutionContext.get()
            watched = (context.instance, context.run_id, ended)
            threading.Thread(target=_watch, args=watched, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _watch(instance: dg.DagsterInstance, run_id: str, ended: threading.Event) -> None:
    was_given_up = False
    while not ended.wait(POLL_SECONDS):
        # One more poll leaves time for Dagster's own interrupt, or for a failed run's last steps.
        if was_given_up:
            # Any other way of ending would make Dagster overwrite the run's status.
            os.kill(os.getpid(), signal.SIGINT)
            return
        with suppress(Exception):  # Dagster's database is away. The next poll asks again.
            run = instance.get_run_by_id(run_id)
            was_given_up = run is not None and run.status in _GIVEN_UP
