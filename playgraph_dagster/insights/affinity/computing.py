"""Every game's findings, from a snapshot's views. DuckDB counts, a few games at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playgraph_dagster.clock import DAY_MS
from playgraph_dagster.graph.client import Row
from playgraph_dagster.insights.affinity.statistics import significant
from playgraph_dagster.insights.brands import add_brands
from playgraph_dagster.insights.rows import AFFINITY_DAYS, FEWEST_BUYERS, FEWEST_TO_TELL
from playgraph_dagster.purchases.storing.descriptions import UNCATEGORIZED_ID
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.tables import NUMBER, columns

# Each band reaches this much further than the last. A fixed number of bands would not do: in a
# large sample, the differences in activity that are left within a band pass for findings.
BAND_RATIO = 1.1

_COUNTS_IN_HAND = 2_000_000
_KEYS = ("product_id", "category_id", "retailer_id", "brand_id")


@dataclass(frozen=True)
class GameAffinity:
    app_id: str
    app_name: str | None
    players_ever: int
    players: int
    """Those who both played it and bought something within the window."""
    other_shoppers: int
    findings: list[Row]
    """The highest lift first."""

    @property
    def has_enough_shoppers(self) -> bool:
        return min(self.players, self.other_shoppers) >= FEWEST_TO_TELL


class AffinityCounts:
    """Makes the tables of `sql/affinity/prepare.sql`. The views and `twins` are open."""

    def __init__(self, database: Database, at_ms: int) -> None:
        self._database = database
        window = columns(
            "uncategorized", since_ms=NUMBER, at_ms=NUMBER, fewest_buyers=NUMBER, ratio=pa.float64()
        )
        since_ms = at_ms - AFFINITY_DAYS * DAY_MS
        row = (UNCATEGORIZED_ID, since_ms, at_ms, FEWEST_BUYERS, BAND_RATIO)
        database.create("affinity_window", window, [row])
        add_brands(database)
        database.run("affinity/prepare")
        self._band_sizes = _summed(*self._arrays("affinity/band_sizes", 2))
        self._item, self._band, self._in_band = self._arrays("affinity/buyers", 3)
        self._buyers = _summed(self._item, self._in_band).astype(np.int64)
        self.shoppers, self.items_tested = int(self._band_sizes.sum()), len(self._buyers)

    def games(self) -> Iterator[GameAffinity]:
        """In the order of their ids."""
        games = self._database.rows("affinity/games")
        size = max(1, _COUNTS_IN_HAND // max(1, self.items_tested))
        for first in range(0, len(games), size):
            span = {"first": first, "last": first + size - 1}
            by_band = self._arrays("affinity/players", 3, **span)
            by_item = self._arrays("affinity/observed", 3, **span)
            for number, game in enumerate(games[first : first + size], first):
                in_bands = _of_game(by_band, number, len(self._band_sizes))
                observed = _of_game(by_item, number, self.items_tested)
                players = int(in_bands.sum())
                findings = self._findings(observed, in_bands) if players else []
                yield GameAffinity(
                    **game,
                    players=players,
                    other_shoppers=self.shoppers - players,
                    findings=findings,
                )

    def _findings(self, observed: NDArray[Any], in_bands: NDArray[Any]) -> list[Row]:
        shares, players = in_bands / np.maximum(self._band_sizes, 1), int(in_bands.sum())
        expected = _summed(self._item, self._in_band * shares[self._band])
        found = significant(observed, expected, self._buyers, players, self.shoppers - players)
        if not len(found.item):
            return []
        names = self._database.rows("affinity/names", items=found.item.tolist())
        findings = [
            {
                "kind": named["kind"],
                **{key: named["id"] if key == f"{named['kind']}_id" else None for key in _KEYS},
                "name": named["name"],
                "lift": _rounded(lift),
                "lift_at_least": _rounded(least),
                "lift_at_most": _rounded(most),
                "q_value": _rounded(q_value),
                "player_buyers": int(observed[item]),
                "expected_player_buyers": _rounded(expected[item]),
                "other_buyers": int(self._buyers[item] - observed[item]),
            }
            for named, item, lift, least, most, q_value in zip(names, *found, strict=True)
        ]
        return sorted(findings, key=lambda row: (-row["lift"], row["q_value"]))

    def _arrays(self, statement: str, width: int, **parameters: object) -> list[NDArray[Any]]:
        batches = list(self._database.batches(statement, **parameters))
        return [
            np.concatenate([np.empty(0, np.int32), *(b[column].to_numpy() for b in batches)])
            for column in range(width)
        ]


def _summed(places: NDArray[Any], amounts: NDArray[Any]) -> NDArray[Any]:
    return np.bincount(places, amounts)


def _of_game(counts: list[NDArray[Any]], game: int, size: int) -> NDArray[Any]:
    games, places, amounts = counts
    own, dense = games == game, np.zeros(size, np.int64)
    dense[places[own]] = amounts[own]
    return dense


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
