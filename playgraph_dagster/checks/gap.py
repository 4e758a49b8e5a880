"""Events that an edge's counters include, and that are no longer stored."""

from typing import NamedTuple, Self


class Gap(NamedTuple):
    """What is known of them. The edge keeps it in `_gap`, because later events move `last`.

    Their ids are gone. So an unseen event that fits is taken for one of them, and is not counted
    again. Any other is counted as new, which leaves the gap as wide as it was.
    """

    first_ms: int
    last_ms: int
    events: int
    points: int = 0
    """Zero also where they are not known."""

    def fits(self, at_ms: int, points: int = 0) -> bool:
        if self.points and (points > self.points or (self.events == 1 and points < self.points)):
            return False
        return self.first_ms <= at_ms <= self.last_ms

    def or_as_noted(self, noted: list[int] | None) -> Self:
        """The gap that the edge has kept, unless more has been lost since."""
        earlier = type(self)(*noted) if noted else None
        return earlier if earlier and earlier.events >= self.events else self
