"""A list that a person gives to a command, such as one of users. One bad row refuses it all."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion import rejects
from playgraph_dagster.ingestion.fields import FieldError, parse_incoming_id
from playgraph_dagster.ingestion.locations import data_files
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions
from playgraph_dagster.ingestion.row_filter import RowFilter
from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.records import Record, Rejection

_USER_ID = "user_id"


def unsaid(message: str) -> None:
    """For a caller that has nobody to tell."""


def read_user_ids_at(
    location: str, reading: ReadingOptions = AS_USUAL, say: Callable[[str], None] = unsaid
) -> list[str]:
    """Each id once, from a file or a folder, here or in S3. There is at least one."""
    ids: dict[str, None] = {}
    for origin, values in rows_at(location, FieldMatcher([_USER_ID]), reading, say, _USER_ID):
        try:
            if _USER_ID not in values:
                raise FieldError("is missing")
            ids[id := parse_incoming_id(values[_USER_ID])] = None
            if "\n" in id:
                raise FieldError("runs over several lines. Check its quotes")
            if "\0" in id:  # PowerShell's >> appends UTF-16.
                raise FieldError("is not UTF-8 text. Save the file as UTF-8")
        except FieldError as error:
            raise refusal(origin, f"{_USER_ID} {error}") from None
    if not ids:
        raise PlayGraphError(
            f"{location} has 0 ids. Fetch it again or, if it is rightly empty, do not name it."
        )
    return list(ids)


def rows_at(
    location: str,
    columns: FieldMatcher,
    reading: ReadingOptions,
    say: Callable[[str], None],
    id_column: str | None = None,
) -> Iterator[tuple[str, dict[str, object]]]:
    """Each row's place, and its values under our names. `id_column` is as for `DataFile`."""
    row_filter, kept, ignored = RowFilter(reading.only), 0, 0
    for record in _records(location, columns, reading, row_filter, id_column):
        if not row_filter.keeps(record):
            ignored += 1
            continue
        kept += 1
        if isinstance(record, Rejection):
            raise refusal(record.origin, record.reason)
        if (matched := columns.match(record.fields)).clash:
            raise refusal(record.origin, matched.clash)
        yield record.origin, matched.values
    if ignored and not kept:
        raise refusal(location, f"{row_filter.rule} keeps none of its {ignored:,} rows")
    if ignored:
        say(f"Ignored in {location}: {row_filter.rule} ({ignored:,})")


def refusal(origin: str, problem: str) -> PlayGraphError:
    return PlayGraphError(f"{origin}: {problem.rstrip('.')}. Nothing was changed.")


def _records(
    location: str,
    columns: FieldMatcher,
    reading: ReadingOptions,
    row_filter: RowFilter,
    id_column: str | None,
) -> Iterator[Record | Rejection]:
    if not location.strip():  # As from an unset variable. It would mean the current folder.
        raise PlayGraphError("The list has no name. Give a file, a folder or an s3:// address.")
    if location.startswith("~/"):
        location = str(Path(location).expanduser())
    for path in data_files(location, unsaid):
        (file := DataFile(path, columns.knows, id_column, reading.dialect)).check()
        records = partial(rejects.records_of, file, columns.knows, reading.backslash_escapes)
        row_filter.require_columns(records(), file.name)
        yield from records()
