"""The rows that `--only` keeps."""

import re
from collections.abc import Iterable, Sequence

from playgraph_dagster.ingestion.fields import native
from playgraph_dagster.ingestion.locations import some_of
from playgraph_dagster.ingestion.names import FieldMatcher, normalise, reportable
from playgraph_dagster.sources.files.reading import UnreadableFileError
from playgraph_dagster.sources.records import Record, Rejection

_COLUMNS_SHOWN = 60
_PRINTED_AS_FLOAT = re.compile(r"(-?\d+)[.,]0{1,2}")


class RowFilter:
    """A row is kept if each of the named columns has one of the values given for it."""

    def __init__(self, pairs: Sequence[str]) -> None:
        self.rule = " ".join(f"--only {pair}" for pair in pairs)
        self._names: dict[str, str] = {}
        self._values: dict[str, set[str]] = {}
        for column, _, value in (pair.partition("=") for pair in pairs):
            name = self._names.setdefault(normalise(column), column)
            self._values.setdefault(name, set()).add(_comparable(value))
        self._matcher = FieldMatcher(self._values, field_map={name: name for name in self._values})

    def keeps(self, record: Record | Rejection) -> bool:
        """What could not be read may have been meant, so it stays, to be rejected."""
        if not self._values or isinstance(record, Rejection):
            return True
        found = self._matcher.match(record.fields).values
        return all(
            name in found and _comparable(found[name]) in values
            for name, values in self._values.items()
        )

    def reads(self, column: str) -> bool:
        return normalise(column) in self._names

    def require_columns(self, records: Iterable[Record | Rejection], file: str) -> None:
        """A mistyped column would ignore the whole file."""
        unmet, first = set(self._values), None
        for record in records if unmet else ():
            if isinstance(record, Record):
                first = first or record
                unmet -= {name for _, name in self._matcher.sources(record.fields)}
                if not unmet:
                    return
        if first:
            columns = some_of(list(map(reportable, first.fields)), _COLUMNS_SHOWN)
            raise UnreadableFileError(
                file, f"--only names {min(unmet)!r}, which no record has. Its columns are {columns}"
            )


def _comparable(value: object) -> str:
    """`Sale` is `sale`, and the `2.0` of a column with blanks is `2`."""
    text = str(native(value)).strip().casefold()
    return whole[1] if (whole := _PRINTED_AS_FLOAT.fullmatch(text)) else text
