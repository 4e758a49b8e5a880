"""A snapshot as it stood at one moment: what every step computes from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from playgraph_dagster.ingestion.capped import CAP, text_order
from playgraph_dagster.records.tables import TIME, Tables

_PAIR = ["user_id", "app_id"]


@dataclass(frozen=True)
class History:
    """Times are epoch milliseconds. Nothing dated after `at_ms` is here, but for expiries.

    Players, games and pairs are numbered in the order of their ids, and the steps group by those
    numbers: that is quicker than text, which pandas also cuts short at a NUL when it groups.
    """

    at_ms: int
    user_ids: list[str]
    games: list[dict[str, str | None]]
    """`app_id`, `app_name`, `platform` and `app_category` of each game that has a player."""
    pairs: pd.DataFrame
    """`player`, `game`, `times`, `total_points`, `first`, `last`, `install_date`, `expires_at`,
    `completed_at` and `status`, ordered by player and game."""
    milestones: pd.DataFrame
    """`pair`, `player`, `game`, `timestamp`, `transaction_id` and `points`, ordered by pair, time
    and id."""

    def rows_by(self, number: str) -> list[list[int]]:
        """The pairs of each `player` or each `game`."""
        groups = self.pairs.groupby(number).indices
        return [np.asarray(groups[group]).tolist() for group in range(len(groups))]

    def game_label(self, game: int) -> dict[str, str | None]:
        return {name: self.games[game][name] for name in ("app_id", "app_name")}

    def app_id(self, game: int) -> str:
        return str(self.games[game]["app_id"])


def as_of(tables: Tables, at_ms: int) -> History:
    edges = _in_ms(tables.edges).filter(pc.field("first") <= at_ms).sort_by(_ascending(*_PAIR))
    user_ids = pc.unique(edges["user_id"])
    games = tables.games.filter(pc.is_in(tables.games["app_id"], pc.unique(edges["app_id"])))
    games = games.sort_by("app_id")
    numbers = edges.select(_PAIR).append_column("pair", pa.array(np.arange(len(edges))))
    milestones = in_array_order(
        _in_ms(tables.milestones)
        .filter(pc.field("timestamp") <= at_ms)
        .join(numbers, _PAIR, join_type="inner")
        .drop_columns(_PAIR)
    ).to_pandas(types_mapper={pa.string(): pd.ArrowDtype(pa.string())}.get)
    pairs = edges.drop_columns(_PAIR).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    pairs["first"] = pairs["first"].astype("int64")
    pairs["player"] = pc.index_in(edges["user_id"], user_ids).to_numpy()
    pairs["game"] = pc.index_in(edges["app_id"], games["app_id"]).to_numpy()
    for number in ("player", "game"):
        milestones[number] = pairs[number].to_numpy()[milestones["pair"]]
    _wind_back(pairs, milestones, at_ms)
    return History(at_ms, user_ids.to_pylist(), games.to_pylist(), pairs, milestones)


def in_array_order(entries: pa.Table) -> pa.Table:
    """By pair, then as an edge's arrays are ordered."""
    ids = entries["transaction_id"].to_numpy()
    keyed = entries.append_column("tie", pa.array(map(text_order, ids), pa.binary()))
    return keyed.sort_by(_ascending("pair", "timestamp", "tie")).drop_columns("tie")


def _wind_back(pairs: pd.DataFrame, milestones: pd.DataFrame, at_ms: int) -> None:
    for event in ("install_date", "completed_at"):
        pairs[event] = pairs[event].where(pairs[event] <= at_ms)
    by_pair = milestones.groupby("pair")
    pairs["times"] = by_pair.size().reindex(pairs.index, fill_value=0)
    pairs["total_points"] = by_pair["points"].sum().reindex(pairs.index, fill_value=0)
    latest = by_pair["timestamp"].max().reindex(pairs.index, fill_value=0)
    pairs["last"] = np.maximum(latest, shown_installs(pairs).reindex(pairs.index, fill_value=0))
    expired = (pairs["expires_at"] <= at_ms).fillna(False).astype(bool)
    pairs["status"] = np.select(
        [pairs["completed_at"].notna(), expired], ["completed", "expired"], "active"
    )


def shown_installs(pairs: pd.DataFrame) -> "pd.Series[int]":
    """The install times that an edge's arrays have room for, by pair."""
    return pairs.loc[pairs["times"] < CAP, "install_date"].dropna().astype("int64")


def _in_ms(table: pa.Table) -> pa.Table:
    fields = [f.with_type(pa.int64()) if f.type == TIME else f for f in table.schema]
    return table.cast(pa.schema(fields))


def _ascending(*columns: str) -> list[tuple[str, str]]:
    return [(column, "ascending") for column in columns]
