"""Keeps received messages hidden from other readers for as long as they are being worked on."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.sources.messages import Message, first_received
from playgraph_dagster.sources.sqs import Queue

_LOOKS_PER_TIMEOUT = 10

_log = logging.getLogger(__name__)


@dataclass
class _Kept:
    messages: Sequence[Message]
    hidden_at_ms: int


class Hider:
    """Hides a batch anew once half its timeout has passed, so a quick batch costs no call.

    It works inside a `with` block. After that, or a crash, messages return within the timeout.
    """

    def __init__(self, queue: Queue, visibility_seconds: int) -> None:
        self._queue, self._seconds = queue, visibility_seconds
        self._batches: dict[int, _Kept] = {}
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="sqs-hide", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def keep(self, messages: Sequence[Message]) -> None:
        if messages:
            batch = _Kept(messages, first_received(messages))
            self._extend_if_due(batch)  # It may have waited long for its run.
            self._batches[id(messages)] = batch

    def let_go(self, messages: Sequence[Message]) -> None:
        """`messages` must be the same object that `keep` was given."""
        self._batches.pop(id(messages), None)

    def _watch(self) -> None:
        while not self._ended.wait(self._seconds / _LOOKS_PER_TIMEOUT):
            for batch in self._batches.copy().values():
                self._extend_if_due(batch)

    def _extend_if_due(self, batch: _Kept) -> None:
        """A failure does not stop the work, since a message that comes twice changes nothing."""
        now_ms = to_ms(utc_now())
        if now_ms - batch.hidden_at_ms < self._seconds * 1000 / 2:
            return
        try:
            refusals = self._queue.set_visibility(batch.messages, self._seconds)
        except PlayGraphError as error:
            _log.warning("A batch could not be kept hidden, and may come twice. %s", error)
            return
        batch.hidden_at_ms = now_ms
        if refusals:
            _log.warning("%d messages may come twice. %s", len(refusals), refusals[0].reason)


@contextmanager
def kept_hidden(
    queue: Queue, messages: Sequence[Message], visibility_seconds: int
) -> Iterator[None]:
    with Hider(queue, visibility_seconds) as hider:
        hider.keep(messages)
        yield
