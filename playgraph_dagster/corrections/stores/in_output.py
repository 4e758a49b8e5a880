"""What the records' output holds of a user. Arrow and DuckDB load only for an export."""

import json
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from playgraph_dagster.corrections.stores.kinds import (
    ExportSection,
    Findings,
    OutputStore,
    UserSearch,
)
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.audiences import withdrawing
from playgraph_dagster.records.layout import ALL_RECORDS, MANIFEST, SUMMARY_SUFFIX, file_stem

if TYPE_CHECKING:
    import pyarrow as pa

_TABLES = (
    *("edges", "milestones", "annotations"),
    *("purchased", "purchases", "visits", "shops_at", "shoppers"),
)
# The files about all players, and a build's copies, repeat or name the user's own files.
_PUBLISHED = ("player", "ttm", "meta", "standings", "staged", "_publishing", ALL_RECORDS, MANIFEST)


def _view(name: str, view: str) -> ExportSection:
    return ExportSection(name, (f"view {view}",), partial(_in_view, view))


def _in_view(view: str, search: UserSearch) -> Findings:
    from playgraph_dagster.snapshots.database import statement
    from playgraph_dagster.snapshots.tables import columns

    opened = search.reach.snapshot()
    opened.fetch_views_of(view)
    opened.database.create("wanted_users", columns("user_id"), zip(search.user_ids))
    return _theirs(search, opened.batches(statement("export/rows"), None, view=view))


def _campaigns(search: UserSearch) -> Findings:
    """Not through the view, because the record outlives the snapshots."""
    from playgraph_dagster.insights.campaigns import record

    outputs = search.reach.outputs()
    for name in record.names(outputs):
        yield from _theirs(search, record.members(outputs, name, ()))


def _lists(search: UserSearch) -> Findings:
    from playgraph_dagster.insights.campaigns.lists import ListFiles

    outputs = search.reach.outputs()
    for is_withdrawn in (False, True):
        for path, *_ in sorted(withdrawing.files(outputs, withdrawn=is_withdrawn)):
            if not path.endswith(".part"):
                for row in ListFiles.daily(outputs, "").rows(path):
                    if row["user_id"] in search.wanted:
                        yield row["user_id"], {"file": path, **row}


def _theirs(search: UserSearch, batches: Iterable["pa.RecordBatch"]) -> Findings:
    from playgraph_dagster.snapshots.database import plain_rows

    for batch in batches:
        is_wanted = [user_id in search.wanted for user_id in batch["user_id"].to_pylist()]
        for values in plain_rows(batch.filter(is_wanted)) if any(is_wanted) else ():
            row = dict(zip(batch.schema.names, values, strict=True))
            yield row["user_id"], row


def _published(search: UserSearch) -> Findings:
    outputs = search.reach.outputs()
    for user_id in search.user_ids:
        stem = file_stem(user_id)
        for name in (f"player/{stem}", f"player/{stem}{SUMMARY_SUFFIX}", f"ttm/{stem}"):
            if (content := outputs.read(path := f"{name}.json")) is not None:
                try:
                    yield user_id, {"file": path, "content": json.loads(content)}
                except ValueError:
                    raise PlayGraphError(
                        f"{outputs.address(path)} is damaged. Run `playgraph records build`."
                    ) from None


SNAPSHOT = OutputStore(
    [
        *(_view(view, view) for view in ("play_forecasts", "purchase_forecasts")),
        *(_view(f"snapshot_{table}", table) for table in _TABLES),
    ]
)
CAMPAIGNS = OutputStore(
    [
        ExportSection("campaigns", ("records/campaigns",), _campaigns),
        ExportSection("daily_lists", (f"records/{withdrawing.FOLDER}",), _lists),
    ]
)
RECORDS = OutputStore(
    [ExportSection("records", tuple(f"records/{place}" for place in _PUBLISHED), _published)]
)
