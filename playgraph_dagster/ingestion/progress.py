"""How far a long load is, and how long it has to go."""

import time
from collections.abc import Callable
from dataclasses import dataclass

SECONDS_BETWEEN_LINES = 10

# Reading a record takes about this share of the time, and writing it the rest.
_SHARE_OF_READING = 0.4


@dataclass
class LoadProgress:
    read: int = 0
    done: int = 0
    """Written, known, ignored or rejected. The others wait to be written."""
    share_read: float | None = None

    @property
    def share(self) -> float | None:
        if not (self.read and self.share_read):
            return None
        written = self.done / self.read
        return self.share_read * (_SHARE_OF_READING + (1 - _SHARE_OF_READING) * written)

    def __str__(self) -> str:
        return f"{self.read:,} read, {self.done:,} done"


class ProgressLog:
    """Says a line now and then. The time left goes by the pace since the line before."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._said_at, self._share = say, time.monotonic(), 0.0

    def note(self, text: str, share: float | None) -> None:
        if (seconds := time.monotonic() - self._said_at) < SECONDS_BETWEEN_LINES:
            return
        if share and share > self._share:
            left = seconds * max(0, 1 - share) / (share - self._share)
            text += f": {share:.0%}, about {_roughly(left)} left"
            self._share = share
        self._say(text)
        self._said_at += seconds


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
