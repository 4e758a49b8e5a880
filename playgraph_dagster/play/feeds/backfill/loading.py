"""One day of one table, through the stream's own parser and writer."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.fields import is_absent
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.splitting import paced
from playgraph_dagster.play import writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.feeds.backfill import ledger
from playgraph_dagster.play.feeds.backfill.rejected_rows import RejectedRows
from playgraph_dagster.play.feeds.backfill.tables import EventTable
from playgraph_dagster.play.parsing import parse
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Record
from playgraph_dagster.sources.warehouse import Values, Warehouse, Window
from playgraph_dagster.storage.store import Store


@dataclass(kw_only=True)
class DayReport(Report[PlayEvent]):
    day: date
    warehouse_rows: int
    rejected_rows: list[dict[str, str]] = field(default_factory=list)
    """The first few, under the table's own column names."""
    rejected_rows_file: str | None = None


@dataclass(frozen=True)
class Backfill:
    """Loads days of one table. Call `schema.ensure` once beforehand."""

    warehouse: Warehouse
    table: EventTable
    parsing: ParsingSettings
    rows_per_second: int | None = None

    def load_day(self, day: date, graph: Graph, staging: Store) -> DayReport:
        """Safe to repeat. The day counts as loaded only once every row and rejection is stored."""
        with RejectedRows.of(self.table) as rejected:
            report = self._read_day(day, graph, rejected)
            report.rejected_rows_file = rejected.save(staging, day)
        if report.outcomes.received > report.warehouse_rows:
            # Rows landed meanwhile. A second count confirms them, or shows that some came twice.
            report.warehouse_rows = min(self._count(day), report.outcomes.received)
        loaded = ledger.LoadedDay(
            day=day,
            table=self.table.name,
            warehouse_rows=report.warehouse_rows,
            **report.outcomes.counts(),
            loaded_at=utc_now(),
            first_reason=next((row["reason"] for row in report.rejected_rows), None),
            first_owner=rejected.first_owner,
            first_ignored_by=next(iter(report.ignored), None),
            rejected_rows_file=report.rejected_rows_file,
        )
        ledger.record(graph, self.table.kind, loaded)
        return report

    def preview_day(self, day: date) -> DayReport:
        """A dry run: it reads and parses every row, needs no graph and saves no file."""
        with RejectedRows.of(self.table) as rejected:
            return self._read_day(day, None, rejected)

    def _read_day(self, day: date, graph: Graph | None, rejected: RejectedRows) -> DayReport:
        # The rows arrive under our own names, which the publisher's field map must not redirect.
        parsing, table = self.parsing.model_copy(update={"field_map": {}}), self.table
        report = DayReport(
            day=day, warehouse_rows=self._count(day), rejected_rows=rejected.examples
        )
        numbers = itertools.count(1)
        for some in paced(
            _rows(self.warehouse, table, day), self.rows_per_second if graph else None
        ):
            rows = {f"{table.name} {day} #{next(numbers)}": row for row in some}
            batch = parse((_record(table, *item) for item in rows.items()), parsing, utc_now())
            if graph is not None:
                batch.without_erased(graph).append(
                    lambda events: writer.write(graph, events, utc_now())
                )
            report.add(batch)
            owners = batch.owners()
            for rejection in batch.rejections:
                rejected.add(rows[rejection.origin], rejection.reason, owners.get(rejection.origin))
        return report

    def _count(self, day: date) -> int:
        return self.warehouse.count(self.table.within(Window.of_day(day)))


def _rows(warehouse: Warehouse, table: EventTable, day: date) -> Iterator[Values]:
    # A pair's rows share a transaction this way.
    order = [table.columns["userId"], table.columns["appId"], table.at]
    for selection in warehouse.slices(table.name, table.at, Window.of_day(day)):
        yield from warehouse.rows(selection, table.columns, order)


def _record(table: EventTable, origin: str, row: Values) -> Record:
    """A row is of its table's type, unless it names another: a refund must not count as points."""
    if is_absent(row.get("eventType")):
        return Record(origin, {**row, "eventType": table.kind.event_type})
    return Record(origin, row)
