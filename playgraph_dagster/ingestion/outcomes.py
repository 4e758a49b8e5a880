"""The accounting behind "nothing is lost in silence"."""

from dataclasses import dataclass, field
from typing import Self

# A long load keeps this many examples of each kind, so that its memory does not grow.
EXAMPLES_KEPT = 20


@dataclass
class Outcomes:
    """What became of some records. The four counts add up to the input."""

    written: int = 0
    known: int = 0
    ignored: int = 0
    rejected: int = 0
    conflicts: int = 0
    """Known records that disagree with another copy. The earlier one stands."""
    conflict_examples: list[str] = field(default_factory=list)

    @property
    def received(self) -> int:
        return self.written + self.known + self.ignored + self.rejected

    def counts(self) -> dict[str, int]:
        return {
            "written": self.written,
            "known": self.known,
            "ignored": self.ignored,
            "rejected": self.rejected,
        }

    def note_conflict(self, description: str) -> None:
        self.conflicts += 1
        if len(self.conflict_examples) < EXAMPLES_KEPT:
            self.conflict_examples.append(description)

    def __add__(self, other: Self) -> "Outcomes":
        return Outcomes(
            written=self.written + other.written,
            known=self.known + other.known,
            ignored=self.ignored + other.ignored,
            rejected=self.rejected + other.rejected,
            conflicts=self.conflicts + other.conflicts,
            conflict_examples=(self.conflict_examples + other.conflict_examples)[:EXAMPLES_KEPT],
        )
