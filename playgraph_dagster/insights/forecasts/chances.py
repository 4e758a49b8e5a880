"""A snapshot's chances, as a Parquet file for each forecast in the snapshot's folder."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.clock import to_ms
from playgraph_dagster.graph.client import Row
from playgraph_dagster.insights.forecasts.kinds import FORECASTS, Forecast
from playgraph_dagster.snapshots.asking import LateView, OpenSnapshot
from playgraph_dagster.snapshots.database import Database, open_database
from playgraph_dagster.snapshots.layout import snapshot_folder
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.tables import TABLES, columns
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import Store

_REMARK = "remark"


def save(database: Database, outputs: Store, snapshot: Snapshot, forecast: Forecast) -> Row:
    """Returns the forecast's part of the scorecard. The views and `twins` are open."""
    with outputs.writing(_path(snapshot, forecast)) as file:
        return write(database, to_ms(snapshot.at), forecast, file)


def write(database: Database, at_ms: int, forecast: Forecast, file: BinaryIO) -> Row:
    # SciPy is slow to import, and reading the chances does not need it.
    from playgraph_dagster.insights.forecasts.choosing import MODEL, choose
    from playgraph_dagster.insights.forecasts.history import WEEKS_FITTED, ForecastHistory

    history = ForecastHistory(database, forecast, at_ms)
    weeks = [history.examples(back) for back in range(1, WEEKS_FITTED + 2)]
    choice, pairs, schema = choose(forecast, weeks, history.days), 0, _schema(forecast)
    with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
        for batch in history.chances(*choice.model):
            writer.write_batch(pa.record_batch(batch.columns, schema=schema))
            pairs += len(batch)
        no_pairs = f"There is no forecast of {forecast.name}: {forecast.if_no_pairs}."
        in_use, why = (choice.in_use, choice.why) if pairs else (None, no_pairs)
        writer.add_key_value_metadata({_REMARK: "" if in_use == MODEL else why})
    return {"pairs": pairs, "in_use": in_use, "why": why, "last_week": choice.last_week}


def views(outputs: Store, memory_mb: int) -> Iterator[LateView]:
    for forecast in FORECASTS:
        fetch = partial(_fetch, outputs, memory_mb, forecast)
        yield LateView(forecast.view, _schema(forecast), fetch)


def _fetch(
    outputs: Store, memory_mb: int, forecast: Forecast, asking: OpenSnapshot
) -> tuple[list[Path], str]:
    """A snapshot always gives the same chances, so a missing or damaged file is computed again."""
    snapshot, folder = asking.snapshot, asking.database.folder
    if outputs.existing([path := _path(snapshot, forecast)]):
        with suppress(pa.ArrowException, OSError, KeyError):
            return _checked(outputs.on_disk(path, folder))
    file = folder / f"{forecast.view}.parquet"
    with open_database(memory_mb) as database, database.faults(), file.open("wb") as sink:
        opened = Views(database, outputs)
        opened.open(snapshot, TABLES)
        opened.add_twins()
        write(database, to_ms(snapshot.at), forecast, sink)
    return _checked(file)


def _checked(path: Path) -> tuple[list[Path], str]:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        for group in range(file.num_row_groups):
            file.read_row_group(group)
        return [path], (file.metadata.metadata or {})[_REMARK.encode()].decode()


def _path(snapshot: Snapshot, forecast: Forecast) -> str:
    return f"{snapshot_folder(snapshot.id)}/{forecast.view}.parquet"


def _schema(forecast: Forecast) -> pa.Schema:
    return columns("user_id", forecast.item, chance=pa.float64())
