"""A Play event once it is parsed: the only thing that the writer takes, from any source."""

from dataclasses import dataclass, field

from playgraph_dagster.clock import from_ms
from playgraph_dagster.play.annotation import ALL_POINTS, Annotation, Takeback
from playgraph_dagster.play.offers import Offers

INSTALL_ID = "install"
WHOLE_GAME = ""
"""The transaction id of a completion by hand, which belongs to no milestone."""


@dataclass(slots=True)
class PlayEvent:
    """A milestone or, with the transaction id `install` and no points, an install."""

    user_id: str
    app_id: str
    at_ms: int
    transaction_id: str = INSTALL_ID
    points: int = 0
    completed: bool = False
    expires_at_ms: int | None = None
    app_name: str | None = None
    platform: str | None = None
    app_category: str | None = None
    origin: str = field(default="", compare=False)
    offers: Offers = ()
    """In an event that is rebuilt from an edge, the expiries that others gave."""

    def as_row(self) -> dict[str, object]:
        """As a dry run shows it."""
        return {
            "user_id": self.user_id,
            "app_id": self.app_id,
            "transaction_id": self.transaction_id,
            "timestamp": from_ms(self.at_ms),
            "points": self.points,
            "completed": self.completed,
            "expires_at": None if self.expires_at_ms is None else from_ms(self.expires_at_ms),
            "app_name": self.app_name,
            "platform": self.platform,
            "app_category": self.app_category,
        }

    @property
    def is_install(self) -> bool:
        return self.transaction_id == INSTALL_ID


@dataclass(slots=True, kw_only=True)
class Correction(PlayEvent):
    """A reversal or a completion by hand. It goes through the writer, and alone makes no edge."""

    annotation: Annotation

    def as_row(self) -> dict[str, object]:
        taken = self.annotation.taken_by_events
        shown = "reversed" if taken == ALL_POINTS else f"{taken} reversed"
        return PlayEvent.as_row(self) | {"points": shown}


def reversal(
    user_id: str,
    app_id: str,
    transaction_id: str,
    at_ms: int,
    reason: str | None = None,
    points: int = 0,
) -> Correction:
    """With 0 `points` it takes all. Publishers write either sign."""
    taken = min(abs(points), ALL_POINTS) or ALL_POINTS
    annotation = Annotation(takebacks=(Takeback(at_ms, taken, reason or ""),))
    return Correction(user_id, app_id, at_ms, transaction_id, annotation=annotation)


def by_hand(
    user_id: str,
    app_id: str,
    transaction_id: str,
    made_ms: int,
    at_ms: int | None,
    reason: str | None = None,
) -> Correction:
    """A reversal or, for `WHOLE_GAME`, a completion. Without `at_ms` it undoes one."""
    annotation = Annotation(made_ms=made_ms, by_hand_ms=at_ms, hand_reason=reason)
    return Correction(user_id, app_id, made_ms, transaction_id, annotation=annotation)
