"""Which of a table's lines name its columns.

Field names alone do not make a header: `points`, `completed` and `platform` are plausible values
too. A row of data gives itself away by its numbers and times.
"""

import csv
import io
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Self

from playgraph_dagster.sources.files.reading import (
    MAX_COLUMNS,
    NOT_UTF8,
    TOO_MANY_COLUMNS,
    KnowsName,
    UnreadableFileError,
    folded,
    has_bad_bytes,
)

HEADER_WITHIN_LINES = 50

_DELIMITERS = ",;\t|"
_KNOWN_NAMES_IN_HEADER = 2
_LONGEST_HEADER = 100_000
_NUMBER_OR_TIME = re.compile(
    r"""\s*[+-]?\d[\d\s.,:/+TZ-]*$           # 1,250 or 2026-03-01
        |.{0,40}\d:\d\d                      # anything with a time of day
        |.{0,20}\b\d\d?[a-z]{0,2}\b.{1,12}\b20\d\d$  # 1 March 2026""",
    re.VERBOSE,
)


class NoHeaderError(UnreadableFileError):
    def __init__(self, name: str, first_line: str, columns: Sequence[str]) -> None:
        super().__init__(
            name,
            f"none of its first {HEADER_WITHIN_LINES} lines is a header with known field "
            f"names. It begins {first_line[:200]!r}. Add a header or give it with --columns, "
            "or rename or map the columns",
        )
        self.columns = columns
        """The cells of the line that looks most like a header, if any does."""


class Header:
    def __init__(self, cells: Sequence[str], delimiter: str, name: str, knows: KnowsName) -> None:
        if len(cells) > MAX_COLUMNS:
            raise UnreadableFileError(name, TOO_MANY_COLUMNS)
        self.delimiter = delimiter
        self._cells, self._knows = cells, knows
        self._known = {folded(cell) for cell in cells if knows(cell)}
        names: dict[str, None] = {}
        for position, cell in enumerate(cells, 1):
            column = cell.strip() or f"column {position}"
            # A repeated name gets a space, which matching ignores, so both values are compared.
            while column in names:
                column += " "
            names[column] = None
        self.columns = list(names)
        self._unnamed = [made for made, cell in zip(names, cells, strict=True) if not cell.strip()]

    @classmethod
    def find(
        cls,
        opening: Sequence[str],
        name: str,
        knows: KnowsName,
        least_known: int = _KNOWN_NAMES_IN_HEADER,
    ) -> tuple[int, Self]:
        """The first header with a row under it, or else the one that names the most fields."""
        knows_cached = lru_cache(maxsize=MAX_COLUMNS)(knows)
        filled = [(number, line) for number, line in enumerate(opening, 1) if line.strip()]
        best: tuple[int, Self] | None = None
        for index, (number, line) in enumerate(filled):
            splits = ((_split(line, delimiter), delimiter) for delimiter in _DELIMITERS)
            cells, delimiter = max(splits, key=lambda split: _known(split[0], knows_cached))
            known = _known(cells, knows_cached)
            if known < least_known:
                continue
            if _has_values(cells) and known * 2 <= _filled(cells):
                continue
            if len(line) > _LONGEST_HEADER:
                raise UnreadableFileError(
                    name, f"its header is over the limit of {_LONGEST_HEADER:,} characters"
                )
            header = cls(cells, delimiter, name, knows)
            if best is None or len(header._known) > len(best[1]._known):
                best = number, header
            below = _split(filled[index + 1][1], delimiter) if index + 1 < len(filled) else []
            if len(below) == len(cells) and _has_values(below) and best[1] is header:
                break
        if best:
            return best
        first = filled[0][1].strip() if filled else ""
        if has_bad_bytes(first):
            raise UnreadableFileError(name, NOT_UTF8)
        rows = (_split(line, delimiter) for _, line in filled for delimiter in _DELIMITERS)
        widest = max(rows, key=_filled, default=[])
        raise NoHeaderError(name, first, [] if _has_values(widest) else widest)

    @classmethod
    def given(
        cls, columns: Sequence[str], opening: Sequence[str], name: str, knows: KnowsName
    ) -> Self:
        """For a table without one. The delimiter is that which gives rows of its width."""
        if not _known(columns, knows):
            raise UnreadableFileError(name, "--columns names none of our fields")
        widths = {
            delimiter: [len(_split(line, delimiter)) for line in opening]
            for delimiter in (_DELIMITERS if len(columns) > 1 else ",")
        }
        delimiter = max(widths, key=lambda d: (widths[d].count(len(columns)), max(widths[d])))
        if (widest := max(widths[delimiter])) < len(columns):
            raise UnreadableFileError(
                name, f"--columns names {len(columns)} columns, and its rows have {widest}"
            )
        return cls(columns, delimiter, name, knows)

    @cached_property
    def line(self) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator="").writerow(self._cells)
        return text.getvalue()

    def fields(self, cells: Sequence[str]) -> dict[str, str]:
        fields = dict(zip(self.columns, cells, strict=False))
        for column in self._unnamed:
            if not fields.get(column):
                fields.pop(column, None)
        return fields

    def fits(self, line: str) -> bool:
        """Whether a line above the header is a row of this table, rather than a title."""
        cells, width = _split(line, self.delimiter), len(self.columns)
        filled = _filled(cells)
        return filled > max(3, width // 2) or (filled == width and _has_values(cells))

    def is_replaced_by(self, cells: Sequence[str]) -> bool:
        """Whether a row is another header, where files were joined end to end."""
        if cells == self._cells:
            return True
        if _has_values(cells):
            return False
        known = {folded(cell) for cell in cells if self._knows(cell)}
        if len(known) <= _KNOWN_NAMES_IN_HEADER:
            return known == self._known
        return (
            cells[0] == self._cells[0] != ""
            or len(known & self._known) * 2 > len(self._known)
            or len(known) * 2 > _filled(cells)
        )


def _split(line: str, delimiter: str) -> list[str]:
    line = line[:_LONGEST_HEADER].removeprefix("\ufeff")
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _known(cells: Sequence[str], knows: KnowsName) -> int:
    return sum(map(knows, set(cells)))


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _has_values(cells: Sequence[str]) -> bool:
    return any(map(_NUMBER_OR_TIME.match, cells))
