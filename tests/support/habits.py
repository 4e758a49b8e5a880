"""Made-up people with habits, and snapshots of what they did, without a graph."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.clock import DAY_MS, to_ms
from playgraph_dagster.insights.forecasts import chances
from playgraph_dagster.insights.forecasts.kinds import FORECASTS
from playgraph_dagster.snapshots import saving
from playgraph_dagster.snapshots.database import open_database
from playgraph_dagster.snapshots.marker import Progress, TableParts
from playgraph_dagster.snapshots.parts import PartWriter
from playgraph_dagster.snapshots.tables import TABLES
from playgraph_dagster.snapshots.views import Views
from tests.support.played import NOW

PURCHASES, PLAY = FORECASTS
NOW_MS = to_ms(NOW)


def habits(seed, users=300, days=120, items=40, each=8, until_day=0, first_user=0, pace=16):
    """A row for each event. Each pair has its own interval, near `pace` days. Users come and go."""
    dice = np.random.default_rng(seed)
    user = np.repeat(np.arange(users), each)
    item = (dice.integers(items, size=users)[user] + np.tile(np.arange(each), users)) % items
    start = dice.uniform(-1.5 * days, until_day, users)
    end = np.minimum(start + dice.exponential(days, users), until_day)[user]
    start = np.maximum(start, -days)[user]
    span = np.maximum(end - start, 0)
    pair = np.repeat(
        np.arange(len(user)), dice.poisson(span / dice.lognormal(np.log(pace), 0.8, len(user)))
    )
    day = start[pair] + span[pair] * dice.random(len(pair))
    return pd.DataFrame(
        {
            "user": "u" + pd.Series(user[pair] + first_user).astype(str),
            "item": "i" + pd.Series(item[pair]).astype(str),
            "ms": NOW_MS + (day * DAY_MS).astype("int64"),
        }
    )


def events(*rows):
    """Each a user, an item and the days from `NOW` on which they met."""
    listed = [(user, item, NOW_MS + round(d * DAY_MS)) for user, item, *days in rows for d in days]
    return pd.DataFrame(listed, columns=["user", "item", "ms"])


def as_purchases(frame):
    rows = frame.rename(columns={"user": "user_id", "item": "product_id", "ms": "timestamp"})
    rows = rows.assign(receipt_id=rows["timestamp"].astype(str))
    pairs = rows.groupby(["user_id", "product_id"], as_index=False)["timestamp"]
    return {
        "purchases": rows,
        "visits": rows.drop_duplicates(["user_id", "receipt_id"]),
        "purchased": pairs.agg(times="count", first="min", last="max").assign(unlisted=0),
        "products": rows[["product_id"]].drop_duplicates().assign(name=lambda p: p["product_id"]),
    }


def as_play(frame):
    rows = frame.rename(columns={"user": "user_id", "item": "app_id", "ms": "timestamp"})
    rows = rows.assign(transaction_id=rows["timestamp"].astype(str), points=10)
    edges = rows.groupby(["user_id", "app_id"], as_index=False).agg(
        times=("points", "count"), total_points=("points", "sum"), first=("timestamp", "min")
    )
    return {"milestones": rows, "edges": edges, "games": rows[["app_id"]].drop_duplicates()}


def arrow_tables(frames):
    for table in TABLES:
        frame = frames.get(table.name, pd.DataFrame())
        filled = [
            pa.array(frame[field.name], from_pandas=True).cast(field.type)
            if field.name in frame
            else pa.nulls(len(frame), field.type)
            for field in table.schema
        ]
        yield table, pa.table(filled, schema=table.schema)


def save_snapshot(outputs, *batches, at=NOW):
    """Each batch has a frame for some of the tables."""
    writers = {table.name: PartWriter(outputs, table.name) for table in TABLES}
    for frames in batches:
        for table, rows in arrow_tables(frames):
            writers[table.name].add(rows)
    tables = {name: TableParts(parts=writer.finish()) for name, writer in writers.items()}
    with open_database(512) as database:
        views = Views(database, outputs)
        return saving.complete(views, tables, at, Progress(), documented_tables=False)


def forecast(kind, frames, at_ms=NOW_MS):
    """Its card, and the chances by user and item."""
    with open_database(512) as database:
        for table, rows in arrow_tables(frames):
            database.create(table.name, table.schema)
            database.insert(table.name, rows)
        Views(database, None).add_twins()
        card = chances.write(database, at_ms, kind, file := io.BytesIO())
    rows = zip(*pq.read_table(file).to_pydict().values(), strict=True)
    return card, {(user, item): chance for user, item, chance in rows}
