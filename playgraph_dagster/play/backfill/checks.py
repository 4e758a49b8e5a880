"""Is the warehouse's history all in the graph? Every check covers every day loaded so far."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.ingestion.checks import OFFENDERS_SHOWN, CheckReport
from playgraph_dagster.ingestion.times import FIRST_YEAR
from playgraph_dagster.play.backfill import ledger
from playgraph_dagster.play.backfill.rejected_rows import as_stored
from playgraph_dagster.play.backfill.settings import BackfillSettings
from playgraph_dagster.play.backfill.tables import EventTable, Kind, find_events
from playgraph_dagster.sources.warehouse import Selection, Warehouse, Window

OF_LOADS = {
    "accounted_for": "Each loaded day's written, known, ignored and rejected rows must add up to "
    "the warehouse's own count. Run the days that differ again.",
    "none_rejected": "No loaded day may have rejected rows. Each day's file gives the reasons: "
    "mend the rows or the column settings, and run the day again.",
    "types_known": "No loaded day may have all its rows ignored for their event type. If the "
    'table has its own words for types, put {"EVENT_TYPE": []} in its column setting and rerun.',
}
OF_TABLES = {
    "none_late": "No loaded day may have gained rows since it ran. Run those days again.",
    "all_have_a_time": "Every row must have a time from the year 2000 to a day ahead. Without "
    "one it is in no partition, and is never loaded.",
    "none_before_first_day": "No row should be older than the first partition. To load them, set "
    "PLAYGRAPH_BACKFILL_FIRST_DAY earlier.",
}

_EARLIEST = datetime(FIRST_YEAR, 1, 1, tzinfo=UTC)


def name_of(kind: Kind, check: str) -> str:
    return f"{kind}_{check}"


def check_loads(graph: Graph, kind: Kind) -> list[CheckReport]:
    """From the ledger, so that a clean run of one day does not hide the faults of another."""
    days = ledger.loaded_days(graph, kind)
    unaccounted = [
        {
            "day": str(loaded.day),
            "warehouse_rows": loaded.warehouse_rows,
            "accounted_for": loaded.accounted_for,
        }
        for loaded in days
        if loaded.accounted_for != loaded.warehouse_rows
    ]
    with_rejections = [
        {
            "day": str(loaded.day),
            "rejected": loaded.rejected,
            "first_reason": loaded.first_reason,
            "file": loaded.rejected_rows_file,
        }
        for loaded in days
        if loaded.rejected
    ]
    # A quiet day may well be all below the points threshold, which is no sign of a mistake.
    all_ignored = [
        {"day": str(loaded.day), "ignored": loaded.ignored, "rule": loaded.first_ignored_by}
        for loaded in days
        if loaded.ignored == loaded.accounted_for
        and (loaded.first_ignored_by or "").startswith("event type")
    ]
    return [
        _report(kind, "accounted_for", unaccounted),
        _report(kind, "none_rejected", with_rejections),
        _report(kind, "types_known", all_ignored),
    ]


def check_table(
    graph: Graph, warehouse: Warehouse, kind: Kind, settings: BackfillSettings, now: datetime
) -> list[CheckReport]:
    table = find_events(warehouse, kind, settings)
    plausible = Window(_EARLIEST, now + timedelta(days=1))
    # The table is counted first, so a day that is loaded meanwhile is not taken for late.
    rows_by_day = warehouse.count_by_day(table.name, table.at, plausible)
    days = ledger.loaded_days(graph, kind)
    late = [
        {
            "day": str(loaded.day),
            "late_rows": rows_by_day[loaded.day] - loaded.warehouse_rows,
            "rows_then": loaded.warehouse_rows,
            "rows_now": rows_by_day[loaded.day],
            "loaded_at": loaded.loaded_at,
        }
        for loaded in days
        if rows_by_day.get(loaded.day, 0) > loaded.warehouse_rows
    ]
    ever_loaded = {loaded.day for loaded in days}
    early = [
        {"day": str(day), "rows": rows}
        for day, rows in rows_by_day.items()
        if day < settings.first_day and day not in ever_loaded
    ]
    return [
        _report(kind, "none_late", late),
        _rows_without_a_time(warehouse, table, plausible),
        _report(kind, "none_before_first_day", early, warns_only=True),
    ]


def _rows_without_a_time(warehouse: Warehouse, table: EventTable, plausible: Window) -> CheckReport:
    selection = Selection.outside(table.name, table.at, plausible)
    count = warehouse.count(selection)
    keys = {field: table.columns[field] for field in table.kind.required_fields}
    rows = warehouse.rows(selection, keys, limit=OFFENDERS_SHOWN) if count else ()
    check = "all_have_a_time"
    offenders = [as_stored(keys, row) for row in rows]
    return CheckReport(name_of(table.kind, check), OF_TABLES[check], count, offenders)


def _report(kind: Kind, check: str, days: Sequence[Row], warns_only: bool = False) -> CheckReport:
    rule = (OF_LOADS | OF_TABLES)[check]
    return CheckReport(name_of(kind, check), rule, len(days), days[:OFFENDERS_SHOWN], warns_only)
