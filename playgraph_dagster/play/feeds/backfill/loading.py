"""One day of one table, through the stream's own parser and writer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import date

from more_itertools import chunked

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.bulk import BulkLoad
from playgraph_dagster.ingestion.fields import is_absent
from playgraph_dagster.ingestion.listed import unsaid
from playgraph_dagster.ingestion.progress import LoadProgress, ProgressLog
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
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
    say: Callable[[str], None] = unsaid
    """Hears how far a long day has got."""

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
        progress, log, prefix = LoadProgress(), ProgressLog(self.say), f"{table.name} {day} #"

        def settle(batch: Report[PlayEvent], rows: Mapping[str, Values]) -> None:
            report.add(batch)
            owners = batch.owners()
            for rejection in batch.rejections:
                rejected.add(rows[rejection.origin], rejection.reason, owners.get(rejection.origin))
            progress.done = report.outcomes.received if graph else progress.read
            log.note(f"{table.name} {day}: {progress}", progress.share)

        # One writer, since the stream shares Neo4j with the backfill and must not wait for it.
        bulk = graph and BulkLoad(writer.in_bulk(graph), settle, 1, self.rows_per_second)
        with bulk or nullcontext():
            for some in chunked(_rows(self.warehouse, table, day), BATCH_SIZE):
                numbered = enumerate(some, progress.read + 1)
                rows = {f"{prefix}{number}": row for number, row in numbered}
                batch = parse((_record(table, *item) for item in rows.items()), parsing, utc_now())
                progress.read += len(rows)
                progress.share_read = progress.read / max(progress.read, report.warehouse_rows)
                settle(batch.without_erased(graph) if graph else batch, rows)
                if bulk:
                    bulk.add(batch.events, rows)
        return report

    def _count(self, day: date) -> int:
        return self.warehouse.count(self.table.within(Window.of_day(day)))


def _rows(warehouse: Warehouse, table: EventTable, day: date) -> Iterator[Values]:
    # So that a row has the same number in every load, and a pair's rows come oldest first.
    order = [table.columns["userId"], table.columns["appId"], table.at]
    for selection in warehouse.slices(table.name, table.at, Window.of_day(day)):
        yield from warehouse.rows(selection, table.columns, order)


def _record(table: EventTable, origin: str, row: Values) -> Record:
    """A row is of its table's type, unless it names another: a refund must not count as points."""
    if is_absent(row.get("eventType")):
        return Record(origin, {**row, "eventType": table.kind.event_type})
    return Record(origin, row)
