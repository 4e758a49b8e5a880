"""What the cross-domain reads answer with. The fields are the statements' columns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from playgraph_dagster.play.reads import Status

AffinityKind = Literal["product", "category", "retailer", "brand"]

AFFINITY_DAYS = 90
FEWEST_BUYERS = 10
FEWEST_TO_TELL = 30
"""With fewer players, or fewer other shoppers, having no finding says nothing."""


@dataclass(frozen=True)
class UserOverlap:
    user_id: str
    app_id: str
    app_name: str | None
    play_engagement: float
    last: datetime
    total_points: int
    times: int
    retailer_id: str
    frequency: int
    last_visit: datetime


@dataclass(frozen=True)
class Affinity:
    kind: AffinityKind
    name: str | None
    lift: float
    lift_at_least: float
    lift_at_most: float
    q_value: float
    player_buyers: int
    players: int
    expected_player_buyers: float
    other_buyers: int
    other_shoppers: int
    product_id: str | None
    category_id: str | None
    retailer_id: str | None
    app_id: str
    at: datetime
    games: int
    """How many games the name stands for."""
    brand_id: str | None = None


@dataclass(frozen=True)
class FavouringGame:
    app_id: str
    app_name: str | None
    kind: AffinityKind
    name: str | None
    lift: float
    lift_at_least: float
    lift_at_most: float
    q_value: float
    player_buyers: int
    players: int
    expected_player_buyers: float
    other_buyers: int
    other_shoppers: int
    product_id: str | None
    category_id: str | None
    retailer_id: str | None
    brand_id: str | None
    at: datetime


@dataclass(frozen=True)
class EngagedUser:
    user_id: str
    app_id: str
    app_name: str | None
    play_engagement: float
    total_points: int
    expires_at: datetime | None
    product_id: str
    name: str | None
    repurchase_likelihood: float


@dataclass(frozen=True)
class RepurchaseCandidate:
    user_id: str
    timezone: str | None
    product_id: str
    name: str | None
    brand: str | None
    category: str
    times: int
    avg_interval_days: float
    last: datetime
    repurchase_likelihood: float
    play_engagement: float | None
    app_id: str | None
    app_name: str | None
    timestamps: list[datetime]


@dataclass(frozen=True)
class ProfileGame:
    app_id: str
    app_name: str | None
    platform: str | None
    status: Status
    times: int
    total_points: int
    play_engagement: float
    last: datetime


@dataclass(frozen=True)
class ProfileProduct:
    product_id: str
    name: str | None
    brand: str | None
    category: str | None
    times: int
    repurchase_likelihood: float
    last: datetime


@dataclass(frozen=True)
class ProfileRetailer:
    retailer_id: str
    name: str | None
    frequency: int
    last_visit: datetime


@dataclass(frozen=True)
class ProfileCategory:
    name: str | None
    purchase_count: int


@dataclass(frozen=True)
class ProfileCommunity:
    community_id: str
    name: str | None


@dataclass(frozen=True)
class Profile:
    user_id: str
    timezone: str | None
    games: list[ProfileGame]
    products: list[ProfileProduct]
    retailers: list[ProfileRetailer]
    categories: list[ProfileCategory]
    communities: list[ProfileCommunity]
