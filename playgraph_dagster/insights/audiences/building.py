"""Runs an audience over a snapshot, splits it, and writes it as a stream."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import collapse

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.listed import read_user_ids_at
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions
from playgraph_dagster.insights.audiences import leaving_out, parameters
from playgraph_dagster.insights.audiences.definitions import Audience
from playgraph_dagster.insights.brands import add_brands
from playgraph_dagster.snapshots.asking import OpenSnapshot
from playgraph_dagster.snapshots.database import plain_rows, statement
from playgraph_dagster.storage.spreadsheets import cell
from playgraph_dagster.storage.store import Store

FORMATS = ("csv", "parquet")


@dataclass(frozen=True)
class AudienceRequest:
    audience: Audience
    given: Mapping[str, Sequence[str]]
    excluded_categories: Sequence[str] | None
    holdout: float = 0
    opt_outs: str | None = None
    """The path or address of a list of users."""
    timeout_seconds: float | None = None
    reading: ReadingOptions = AS_USUAL
    """How to read `opt_outs`."""

    def __post_init__(self) -> None:
        parameters.check(self.audience, self.given)


@dataclass
class BuiltAudience:
    _opened: OpenSnapshot
    _split: dict[str, object]
    counts: dict[str, int]
    """`users` to address, and those who are `held_out` or `excluded`.

    With opt-outs, `unmatched` counts those that mean no user in the snapshot.
    """
    warnings: list[str] = field(default_factory=list)

    def batches(self, held_out: bool = False) -> Iterator[pa.RecordBatch]:
        """The first is empty, and has the columns."""
        rows = statement("insights/audience_rows")
        return self._opened.batches(rows, **self._split, held_out=held_out)

    def save(self, store: Store, path: str) -> dict[str, str]:
        """Those held out get a file of their own, so that nobody mails them by mistake."""
        stem, _, suffix = path.rpartition(".")
        paths = {"holdout_file": f"{stem}.holdout.{suffix}", "file": path}
        if not self._split["holdout"]:
            store.delete([paths.pop("holdout_file")])  # It would be of another list.
        write = _write_parquet if suffix.lower() == "parquet" else _write_csv
        for name, each in paths.items():
            with store.writing(each) as file:
                write(file, self.batches(held_out=name != "file"))
        return {name: store.address(each) for name, each in reversed(paths.items())}


def build(opened: OpenSnapshot, request: AudienceRequest) -> BuiltAudience:
    database, audience = opened.database, request.audience
    warnings: list[str] = []
    opt_outs = (
        []
        if request.opt_outs is None
        else read_user_ids_at(request.opt_outs, request.reading, warnings.append)
    )
    add_brands(database)
    database.run("insights/named")
    values = parameters.bind(database, audience, request.given)
    salt = json.dumps([audience.name, parameters.as_asked(audience, request.given, values)])

    used = opened.parameters_of(audience.query)
    warnings += opened.fetch_views_of(audience.query)
    if wanted := used & {leaving_out.CATEGORIES, leaving_out.PRODUCTS}:
        excluded = leaving_out.excluded_ids(database, request.excluded_categories)
        values |= {name: excluded[name] for name in wanted}
        asked = (values[each.name] for each in audience.parameters if each.kind == "category")
        if any(id in excluded[leaving_out.CATEGORIES] for id in collapse(asked)):
            warnings.append(
                "A category that you asked for is left out, as alcohol, as tobacco or by "
                "PLAYGRAPH_EXCLUDED_CATEGORIES."
            )
    if used != values.keys():
        odd = ", ".join(f"${name}" for name in sorted(used ^ values.keys()))
        raise PlayGraphError(
            f"The audience {audience.name} must both use {odd} and list it in its first comment."
        )
    opened.keep("audience", audience.query, values, request.timeout_seconds)
    if "user_id" not in database.connection.table("audience").columns:
        raise PlayGraphError(f"The audience {audience.name} must have a column user_id.")

    database.run("insights/holdout")
    split: dict[str, object] = {"salt": salt, "holdout": request.holdout}
    left_out = leaving_out.remove_opt_outs(database, opt_outs) if opt_outs else {"excluded": 0}
    (counts,) = database.rows("insights/audience_counts", **split)
    if (rows := counts.pop("rows")) != counts["users"]:
        raise PlayGraphError(
            f"The audience {audience.name} must have one row for each user, and has {rows:,} "
            f"for {counts['users']:,}. Group it by user_id."
        )
    if (unmatched := left_out.get("unmatched")) == len(opt_outs):
        raise PlayGraphError(
            f"Nobody in {request.opt_outs} is in the snapshot, so it seems to hold no user ids, "
            "and no list was made. Fetch it again or, if none of them is a user, do not name it."
        )
    if unmatched:
        warnings.append(
            f"Of the {len(opt_outs):,} ids in {request.opt_outs}, {unmatched:,} matched nobody."
        )
    counts["users"] -= counts["held_out"]
    return BuiltAudience(opened, split, counts | left_out, warnings)


def _write_csv(file: BinaryIO, batches: Iterator[pa.RecordBatch]) -> None:
    def write(rows: Iterable[Iterable[object]]) -> None:
        csv.writer(text := io.StringIO()).writerows(map(cell, row) for row in rows)
        file.write(text.getvalue().encode())

    write([next(batches).schema.names])
    for batch in batches:
        write(plain_rows(batch))


def _write_parquet(file: BinaryIO, batches: Iterator[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(file, next(batches).schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
