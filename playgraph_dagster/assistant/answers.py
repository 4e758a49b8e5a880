"""What the tools answer. A field that is not listed here cannot leave, whatever a read returns."""

import unicodedata
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from playgraph_dagster.play.reads import Status

LONGEST_TEXT = 200

# Controls, line breaks, and what is invisible to a person but not to a model.
_HIDDEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_JOINERS = "\u200c\u200d"  # Persian and emoji are spelt with them.


def _as_one_short_line(given: object) -> str:
    text = str(given)
    if len(text) > LONGEST_TEXT:
        text = text[: LONGEST_TEXT - 1] + "…"
    if text.isprintable():
        return text
    shown = (" " if unicodedata.category(c) in _HIDDEN and c not in _JOINERS else c for c in text)
    return " ".join("".join(shown).split())


Label = Annotated[str, BeforeValidator(_as_one_short_line)]
"""Text that a publisher, a shop or a receipt supplied."""


class Bounded(BaseModel):
    is_cut: bool = Field(description="There are more than are listed.")


class AboutGame(BaseModel):
    app_id: Label
    app_name: Label | None


class GameProgress(AboutGame):
    platform: Label | None
    status: Status = Field(description="Of the game's offer.")
    milestones: int
    points: int = Field(description="After anything that was taken back.")
    last_played_at: datetime
    expires_at: datetime | None = Field(description="Null if it is not known.")


class MyGames(Bounded):
    games: list[GameProgress]


class ExpiringOffer(AboutGame):
    platform: Label | None
    points: int = Field(description="Earned in this game so far.")
    expires_at: datetime
    days_remaining: int = Field(description="Whole days: 0 is within 24 hours.")


class MyExpiringOffers(Bounded):
    offers: list[ExpiringOffer]


class PointsLine(AboutGame):
    transaction_id: Label
    awarded_at: datetime | None = Field(
        description="Null if the award was withdrawn and has not arrived here. Such a line has no "
        "points, and counts in no total."
    )
    points_awarded: int
    points_taken_back: int
    taken_back_at: datetime | None
    points: int = Field(description="What the user keeps of it.")


class MyPoints(Bounded):
    total_points: int = Field(
        description="Earned by playing, over all lines, listed or not. It is not a wallet's "
        "balance: points that were spent, or earned otherwise, are not known here."
    )
    total_taken_back: int
    lines: list[PointsLine]


class NextGame(AboutGame):
    because_you_play: AboutGame | None = Field(description="Null if it is simply popular.")


class MyNextGames(Bounded):
    games: list[NextGame]


class UsualProduct(BaseModel):
    name: Label | None
    brand: Label | None
    category: Label | None
    times_bought: int
    last_bought_at: datetime


class MyUsualPurchases(Bounded):
    products: list[UsualProduct]
