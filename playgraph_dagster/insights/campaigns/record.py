"""Each campaign's members, as one Parquet file in the records' output. Writers hold its lock."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.snapshots.asking import LateView, OpenSnapshot
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.tables import TEXT, TIME, columns
from playgraph_dagster.storage.store import Store

FOLDER = "campaigns"
FORMAT = 1
MEMBERS = columns(
    "campaign",
    "user_id",
    held_out=pa.bool_(),
    entered_at=TIME,
    app_id=TEXT,
    product_id=TEXT,
    app_ids=pa.list_(TEXT),
    holdout_percent=pa.float64(),
)

_OURS = re.compile(rf"{FOLDER}/(?P<key>[^/]+)\.members\.parquet(?P<part>\.[0-9a-f]{{32}}\.part)?")
_HEADER = b"playgraph"
_LONGEST_KEY = 150
_ROWS_IN_HAND = 50_000


class SavedList(BaseModel):
    at: datetime
    audience: str | None


class Campaign(BaseModel):
    """What its file says beside the members."""

    format: int = FORMAT
    name: str
    holdout: float = 0
    """The percent of its last save."""
    lists: dict[str, SavedList] = {}
    """Each place where it has been saved, with the last save there."""


def key_of(name: str) -> str:
    """Letter case does not count, or a slip would draw a new holdout."""
    key = quote(name.strip().lower(), safe="")
    if not 0 < len(key) <= _LONGEST_KEY:
        raise PlayGraphError(
            f"A campaign's name takes 1 to {_LONGEST_KEY} plain letters: {name!r}."
        )
    return key


def names(outputs: Store) -> list[str]:
    """In lower case."""
    matches = filter(None, map(_OURS.fullmatch, outputs.files_under(FOLDER)))
    return [unquote(match["key"]) for match in matches if not match["part"]]


def describe(outputs: Store, name: str) -> Campaign | None:
    if not outputs.existing([_path(name)]):
        return None
    with _opened(outputs, name) as file:
        campaign = Campaign.model_validate_json((file.metadata.metadata or {})[_HEADER])
    if campaign.format > FORMAT:
        raise PlayGraphError(f"A newer PlayGraph wrote {outputs.address(_path(name))}. Upgrade.")
    return campaign


def members(outputs: Store, name: str, erased: Collection[str]) -> Iterator[pa.RecordBatch]:
    """Without the users whose digest is in `erased`."""
    if describe(outputs, name):
        with _opened(outputs, name) as file:
            for batch in file.iter_batches(_ROWS_IN_HAND):
                yield without_erased(batch.cast(MEMBERS), erased)


def without_erased(batch: pa.RecordBatch, erased: Collection[str]) -> pa.RecordBatch:
    if not (erased and len(batch)):
        return batch
    ids = batch["user_id"].to_pylist()
    return batch.filter([digest_of(id) not in erased for id in ids])


def load(database: Database, outputs: Store, name: str, erased: Collection[str]) -> None:
    """Into the table `members`."""
    database.create("members", MEMBERS)
    for batch in members(outputs, name, erased):
        database.insert("members", pa.table(batch))


def store(database: Database, outputs: Store, campaign: Campaign) -> None:
    """From the table `members`."""
    _write(outputs, campaign, database.batches("campaigns/members"))


def forget(outputs: Store, name: str, erased: Collection[str]) -> None:
    """Write the record anew if it has an erased user."""
    with _opened(outputs, name) as file:
        recorded = file.metadata.num_rows
    campaign = describe(outputs, name)
    if campaign and sum(map(len, members(outputs, name, erased))) < recorded:
        _write(outputs, campaign, members(outputs, name, erased))


def remove_unfinished(outputs: Store) -> None:
    """What a killed writer left."""
    matches = filter(None, map(_OURS.fullmatch, outputs.files_under(FOLDER)))
    outputs.delete([match[0] for match in matches if match["part"]])


def view(outputs: Store) -> LateView:
    return LateView("campaign_members", MEMBERS, partial(_copy, outputs))


def _copy(outputs: Store, opened: OpenSnapshot) -> tuple[list[Path], str]:
    copy = opened.database.folder / "campaign_members.parquet"
    with opened.database.faults(), pq.ParquetWriter(copy, MEMBERS) as writer:
        for name in names(outputs):
            for batch in members(outputs, name, opened.erased):
                writer.write_batch(batch)
    return [copy], ""


def _write(outputs: Store, campaign: Campaign, batches: Iterable[pa.RecordBatch]) -> None:
    with (
        outputs.writing(_path(campaign.name)) as file,
        pq.ParquetWriter(file, MEMBERS, compression="zstd", write_page_checksum=True) as writer,
    ):
        for batch in batches:
            writer.write_batch(batch.cast(MEMBERS))
        writer.add_key_value_metadata({_HEADER: campaign.model_dump_json()})


@contextmanager
def _opened(outputs: Store, name: str) -> Iterator[pq.ParquetFile]:
    try:
        with outputs.reading(_path(name)) as file:
            yield pq.ParquetFile(file, page_checksum_verification=True)
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise PlayGraphError(
            f"{outputs.address(_path(name))} is damaged, and only it knows who was held out of the "
            f"campaign {name}. Put a sound copy back, or delete it to start the campaign afresh."
        ) from error


def _path(name: str) -> str:
    return f"{FOLDER}/{key_of(name)}.members.parquet"
