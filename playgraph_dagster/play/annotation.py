"""What is known of one milestone beyond its entry: its completion and its reversals."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from playgraph_dagster.ingestion.fields import MAX_WHOLE_NUMBER
from playgraph_dagster.play.steps import rises

ALL_POINTS = MAX_WHOLE_NUMBER
"""No milestone is worth more."""


class Takeback(NamedTuple):
    """What one reversal by event says."""

    at_ms: int
    points: int = ALL_POINTS
    reason: str = ""
    is_of_format_2: bool = False
    """That format did not keep the points. So it takes all, until its event comes again."""


class Annotation(NamedTuple):
    """Of a milestone, or of a completion by hand."""

    completed_ms: int | None = None
    """The milestone's time, if any copy of it says that it completes the game."""
    takebacks: tuple[Takeback, ...] = ()
    """Oldest first. Which one stands depends on the milestone's points, which a copy can change."""
    made_ms: int | None = None
    """When a person last corrected it."""
    by_hand_ms: int | None = None
    """The time of that person's reversal or completion. None if they undid it."""
    hand_reason: str | None = None
    points: int | None = None
    """What it was worth, once it is both stored and corrected."""

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> "Annotation":
        """The row has the columns of the snapshot's view `annotations`, after its key."""
        completed_ms, reversed_ms, reason, *by_hand, points, _, listed = row
        takebacks: tuple[Takeback, ...] = ()
        if reversed_ms is not None:
            takebacks = _read(listed) or (Takeback(reversed_ms, ALL_POINTS, reason or "", True),)
        return cls(completed_ms, takebacks, *by_hand)._replace(points=points)

    def as_row(self) -> tuple[Any, ...]:
        standing = max(self.takebacks, key=lambda t: min(t.points, self._worth), default=None)
        is_listed = any(not takeback.is_of_format_2 for takeback in self.takebacks)
        return (
            self.completed_ms,
            standing and standing.at_ms,
            (standing and standing.reason) or None,
            self.made_ms,
            self.by_hand_ms,
            self.hand_reason,
            self.points,
            standing.points if standing and standing.points < self._worth else None,
            json.dumps(self.takebacks, ensure_ascii=False) if is_listed else None,
        )

    @property
    def _worth(self) -> int:
        return ALL_POINTS if self.points is None else self.points

    @property
    def taken_by_events(self) -> int:
        return min(self._worth, max((takeback.points for takeback in self.takebacks), default=0))

    @property
    def is_reversed_by_event(self) -> bool:
        """Whole, and not in part."""
        return bool(self.takebacks) and self.taken_by_events == self._worth

    @property
    def is_reversed(self) -> bool:
        """Whole, so that it completes nothing."""
        return self.by_hand_ms is not None or self.is_reversed_by_event

    def left_of(self, points: int) -> int:
        return 0 if self.is_reversed else max(0, points - self.taken_by_events)

    def joined(self, other: "Annotation") -> "Annotation":
        """Each part is a minimum or a maximum, so neither order nor repetition matters."""
        both = (self, other)
        hand = max(
            both,
            key=lambda a: (
                a.made_ms is not None,
                a.made_ms,
                a.by_hand_ms or 0,
                a.hand_reason or "",
            ),
        )
        return Annotation(
            min((a.completed_ms for a in both if a.completed_ms is not None), default=None),
            _worth_keeping(self.takebacks + other.takebacks),
            hand.made_ms,
            hand.by_hand_ms,
            hand.hand_reason,
            other.points if self.points is None else self.points,
        )


def _worth_keeping(takebacks: Sequence[Takeback]) -> tuple[Takeback, ...]:
    counted = [takeback for takeback in takebacks if not takeback.is_of_format_2]
    came_again = {takeback.at_ms for takeback in counted}
    uncounted = (takeback for takeback in takebacks if takeback.at_ms not in came_again)
    return tuple(sorted([*rises(uncounted), *rises(counted)]))


def _read(listed: str | None) -> tuple[Takeback, ...]:
    """Like any value of an annotation, one that is damaged reads as absent."""
    with suppress(TypeError, ValueError):
        return tuple(
            Takeback(int(at_ms), int(points), str(reason), bool(is_old))
            for at_ms, points, reason, is_old in json.loads(listed or "")
        )
    return ()
