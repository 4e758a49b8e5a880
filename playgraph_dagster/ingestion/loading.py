"""A long load from files, a batch at a time, in memory that does not grow with it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import UTC
from pathlib import Path
from typing import Any, Protocol

from more_itertools import constrained_batches

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion import rejects
from playgraph_dagster.ingestion.bulk import BulkLoad, BulkWriter
from playgraph_dagster.ingestion.causes import Causes
from playgraph_dagster.ingestion.fields import FieldError, quote
from playgraph_dagster.ingestion.locations import data_files, some_of
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.ingestion.progress import LoadProgress
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions
from playgraph_dagster.ingestion.report import Event, Report
from playgraph_dagster.ingestion.row_filter import RowFilter
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.ingestion.suggestions import Expected
from playgraph_dagster.ingestion.times import AmbiguousDateError
from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.files.headers import NoHeaderError
from playgraph_dagster.sources.records import Record, Rejection, footprint

BATCH_BYTES = 16_000_000
_ADVICE_GIVEN = 3

Records = Sequence[Record | Rejection]


class Watcher(Protocol):
    """Whoever shows a load while it runs."""

    def say(self, message: str) -> None: ...

    def rejected(self, rejections: Iterable[Rejection]) -> None: ...

    def advanced(self, progress: LoadProgress) -> None: ...


class Input:
    """Fails at once, before anything is written, if a file cannot be read."""

    def __init__(
        self,
        paths: Sequence[str],
        matcher: FieldMatcher,
        expected: Expected,
        watcher: Watcher,
        rejects_path: Path | None = None,
        reading: ReadingOptions = AS_USUAL,
    ) -> None:
        self._matcher, self._expected, self._watcher = matcher, expected, watcher
        self._rejects_path, self._reading = rejects_path, reading
        self._row_filter = RowFilter(reading.only)
        self._advised: set[tuple[str, ...]] = set()
        self._files = [
            DataFile(found, self._knows, dialect=reading.dialect)
            for path in paths
            for found in data_files(path, watcher.say)
        ]
        if rejects_path:
            rejects.check_target(rejects_path, map(Path, paths))
        if empty := [file.name for file in self._files if not self._has_records(file)]:
            watcher.say(f"{some_of(empty)} hold{'s' * (len(empty) == 1)} no records.")
        for file in self._files:
            self._row_filter.require_columns(self._records_of(file), file.name)
            if not reading.date_order:
                self._require_clear_dates(file)
            file.fraction_read = 0.0

    def load(
        self,
        take: Callable[[Records], Report[Event]],
        writer: BulkWriter[Any] | None = None,
        max_bytes: int = BATCH_BYTES,
    ) -> Report[Event]:
        """Hand the records to `take` in batches, and the events that it gives to `writer`."""
        total: Report[Event] = Report()
        causes, progress = Causes(), LoadProgress()
        all_bytes = sum(file.size for file in self._files)

        def settle(report: Report[Event], records: Mapping[str, Record]) -> None:
            total.add(report)
            rejected = [(each, records.get(each.origin)) for each in report.rejections]
            if kept:
                kept.write(rejected, report.owners())
            shown = [pair for pair in rejected if causes.is_worth_showing(pair[0])]
            self._watcher.rejected(rejection for rejection, _ in shown)
            for rejection, record in shown:
                if record:
                    self._advise(record, rejection.reason, is_exception=bool(total.valid))
            progress.done = total.outcomes.received if writer else progress.read
            self._watcher.advanced(progress)

        with ExitStack() as stack:
            kept = self._rejects_path and rejects.RejectsFile(self._rejects_path)
            if kept:
                stack.enter_context(closing(kept))
            bulk = stack.enter_context(BulkLoad(writer, settle)) if writer else None
            for records in constrained_batches(
                self._selected(total, progress), max_bytes, BATCH_SIZE, footprint, strict=False
            ):
                report = take(records)
                progress.read += len(records)
                position = sum(file.size * file.fraction_read for file in self._files)
                progress.share_read = position / all_bytes if all_bytes else None
                settle(
                    report, by_origin := _by_origin(records if kept or report.rejections else ())
                )
                if bulk:
                    bulk.add(report.events, by_origin if kept else {})
                del records, report, by_origin  # Or two batches would be in memory at once.
            progress.share_read = 1.0
        for name in [*filter(self._row_filter.reads, total.unknown_fields)]:
            del total.unknown_fields[name]
        for summary in causes.unshown():
            self._watcher.say(summary)
        if kept and total.outcomes.rejected:
            self._watcher.say(f"The rejected records are in {self._rejects_path}.")
        return total

    def advise_on(self, records: Records, reason_for: Callable[[Record], str]) -> None:
        """`publish` parses nothing, so without this it would send a whole file to be rejected."""
        if first := next((record for record in records if isinstance(record, Record)), None):
            self._advise(first, reason_for(first), is_exception=False)

    def _knows(self, name: str) -> bool:
        return name in rejects.OWN_COLUMNS or self._matcher.knows(name)

    def _has_records(self, file: DataFile) -> bool:
        try:
            return file.check()
        except NoHeaderError as error:
            columns = dict.fromkeys(column.strip() for column in error.columns)
            if not (missing := columns and self._expected.lacking(columns, self._matcher)):
                raise
            advice = self._expected.advice(columns, missing, self._matcher)
            raise PlayGraphError(f"{error}\n{advice}") from None

    def _require_clear_dates(self, file: DataFile) -> None:
        """Or the days after the 12th of each month would load, and the others not."""
        if not (
            file.may_hold_year_last_date or self._expected.times.keys() & self._matcher.defaults
        ):
            return
        for record in filter(self._row_filter.keeps, self._records_of(file)):
            if isinstance(record, Rejection):
                continue
            values = self._matcher.match(record.fields).values
            for field, parse in self._expected.times.items():
                try:
                    if field in values:
                        parse(values[field], UTC, None)
                except AmbiguousDateError:
                    raise PlayGraphError(
                        f"{record.origin}: {field} could be day-first or month-first: "
                        f"{quote(values[field])}. Add --date-order day-first or --date-order "
                        "month-first. Nothing was written."
                    ) from None
                except FieldError:
                    continue  # The load rejects it.

    def _records_of(self, file: DataFile) -> Iterator[Record | Rejection]:
        return rejects.records_of(file, self._knows, self._reading.backslash_escapes)

    def _selected(
        self, total: Report[Event], progress: LoadProgress
    ) -> Iterator[Record | Rejection]:
        """Counts the others in `total`."""
        for file in self._files:
            for record in self._records_of(file):
                if self._row_filter.keeps(record):
                    yield record
                else:
                    progress.read += 1
                    total.outcomes.ignored += 1
                    total.ignored[self._row_filter.rule] += 1

    def _advise(self, record: Record, reason: str, is_exception: bool) -> None:
        """Flags are of no use to a record that merely lacks what its neighbours have."""
        missing = self._expected.missing(record.fields, reason, self._matcher)
        if not missing or tuple(missing) in self._advised or len(self._advised) == _ADVICE_GIVEN:
            return
        if is_exception and not self._matcher.match(record.fields).unknown:
            return
        self._advised.add(tuple(missing))
        advice = self._expected.advice(record.fields, missing, self._matcher)
        name = record.origin.rpartition(":")[0]
        self._watcher.say(f"{name} has no column for {', '.join(missing)}. {advice}")


def say_unmet(watcher: Watcher, first: FieldMatcher, *others: FieldMatcher) -> None:
    """A mistyped name in `--map` would otherwise only leave an optional field empty."""
    for key, name in first.unmet.items():
        if all(key in other.unmet or not other.knows(name) for other in others):
            watcher.say(f"--map names {name!r}, which no record has.")


def _by_origin(records: Records) -> dict[str, Record]:
    return {record.origin: record for record in records if isinstance(record, Record)}
