"""CSV and its cousins, as spreadsheets and warehouses save them.

`csv` is given one row's lines at a time. Left to read the file, it would let a stray quote
swallow the rows after it.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from playgraph_dagster.sources.files.headers import HEADER_WITHIN_LINES, Header
from playgraph_dagster.sources.files.reading import (
    MAX_RECORD_CHARACTERS,
    MAX_RECORD_VALUES,
    NOT_UTF8,
    PLAIN,
    TOO_LONG,
    TOO_MANY_VALUES,
    Dialect,
    KnowsName,
    has_bad_bytes,
)
from playgraph_dagster.sources.records import Record, Rejection, Unreadable

MAX_LINES_PER_ROW = 100
MAX_CELL_CHARACTERS = csv.field_size_limit()

# In a file with this column, `ingestion.rejects` removes the apostrophes before formulas itself.
_REJECTS_COLUMN = "_rejected_because"
_SNOWFLAKE_NULLS = (r"\N", r"\\N")
_EXCEL_TEXT = re.compile(r'="([^"]*)"')
_GUARDED = re.compile(r"'+(?:[\t\r\n]|\s*[=+@-])")
_PADDING_AFTER_QUOTE = re.compile(r'" +(?=[,;\t|]|$)')
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_STRAY_QUOTE = 'a stray quote ("). Quote the whole cell, and double any quote inside it'


class BadRowError(Exception):
    pass


class Lines:
    """A file's lines, numbered from 1, with a look at those to come."""

    def __init__(self, text: IO[str], has_escapes: bool = False) -> None:
        self._text, self.has_escapes = text, has_escapes
        self._ahead: deque[str] = deque()
        self.number = 0
        self.taken: list[str] = []
        """The lines of the current row."""

    def take(self) -> str:
        """The first line of the next row. Empty at the end of the file."""
        self.number += 1
        self.taken = [self._ahead.popleft() if self._ahead else self._read()]
        return self.taken[0]

    def take_further(self, count: int) -> None:
        """Lines that were seen in `upcoming`, and belong to the current row."""
        self.number += count
        self.taken += [self._ahead.popleft() for _ in range(count)]

    def upcoming(self) -> Iterator[str]:
        """Looks no further ahead than one record may be long."""
        yield from self._ahead
        length = sum(map(len, self._ahead))
        while length <= MAX_RECORD_CHARACTERS and (line := self._read()):
            self._ahead.append(line)
            length += len(line)
            yield line

    def _read(self) -> str:
        line = rest = self._text.readline(MAX_RECORD_CHARACTERS + 1)
        while len(rest) > MAX_RECORD_CHARACTERS and not rest.endswith("\n"):
            rest = self._text.readline(MAX_RECORD_CHARACTERS + 1)
        return line


def read_table(
    text: IO[str], name: str, knows: KnowsName, dialect: Dialect = PLAIN
) -> Iterator[Record | Rejection]:
    lines = Lines(text, dialect.has_escapes)
    opening = list(islice(lines.upcoming(), HEADER_WITHIN_LINES))
    if not any(map(str.strip, opening)) and len(opening) < HEADER_WITHIN_LINES:
        return
    if dialect.columns:
        header_number, header = 0, Header.given(dialect.columns, opening, name, knows)
    else:
        header_number, header = Header.find(opening, name, knows)
    del opening
    while lines.number < header_number:
        line = lines.take()
        if lines.number < header_number and header.fits(line):
            reason = f"a row above the header, which is on line {header_number}"
            yield Unreadable(f"{name}:{lines.number}", reason, line.rstrip("\n"), header.line)
    yield from read_rows(lines, header, name, knows)


def read_rows(
    lines: Lines, header: Header, name: str, knows: KnowsName
) -> Iterator[Record | Rejection]:
    """From the line below the header on."""
    while line := lines.take():
        origin = f"{name}:{lines.number}"
        try:
            cells = read_row(line, lines, header.delimiter, len(header.columns))
            if not "".join(cells).strip():
                continue
            if header.is_replaced_by(cells):
                header = Header(cells, header.delimiter, name, knows)
                continue
            if len(cells) != len(header.columns) and not lines.has_escapes:
                _check_escapes(line, header.delimiter)
            _check_width(cells, len(header.columns), is_complete=line.endswith("\n"))
        except BadRowError as error:
            row = "".join(lines.taken).rstrip("\n")
            kept = row if len(line) <= MAX_RECORD_CHARACTERS else ""
            yield Unreadable(origin, str(error), kept, header.line)
        else:
            if "'" in "".join(lines.taken) and _REJECTS_COLUMN not in header.columns:
                cells = list(map(unguarded, cells))
            yield Record(origin, header.fields(cells))


def read_row(line: str, lines: Lines, delimiter: str, width: int) -> list[str]:
    if len(line) > MAX_RECORD_CHARACTERS:
        raise BadRowError(TOO_LONG)
    if len(line) > MAX_RECORD_VALUES and line.count(delimiter) > MAX_RECORD_VALUES:
        raise BadRowError(TOO_MANY_VALUES)
    line = line.removeprefix("\ufeff")  # Where files were joined end to end.
    if '"' in line or (lines.has_escapes and "\\" in line):
        cells = _read_quoted_row(line, lines, delimiter, width)
    else:
        cells = line.rstrip("\n").split(delimiter)
    content = "".join(cells)
    if has_bad_bytes(content):
        raise BadRowError(NOT_UTF8)
    return list(map(_plain, cells)) if "\\N" in content or '="' in content else cells


def _read_quoted_row(line: str, lines: Lines, delimiter: str, width: int) -> list[str]:
    """Takes the row's further lines from `lines`, but only if they prove to be its own."""

    def row_lines() -> Iterator[str]:
        yield _PADDING_AFTER_QUOTE.sub('"', line) if '" ' in line and is_padded else line
        yield from islice(lines.upcoming(), MAX_LINES_PER_ROW - 1)

    def keep_other_backslashes(text: str) -> str:
        """`csv` would drop them, and read Snowflake's null as the letter N."""
        return _ESCAPE.sub(lambda m: m[0] if m[1] in f'{delimiter}\\"\n' else f"\\{m[0]}", text)

    for is_padded in (False, True):
        reader = csv.reader(
            map(keep_other_backslashes, row_lines()) if lines.has_escapes else row_lines(),
            delimiter=delimiter,
            escapechar="\\" if lines.has_escapes else None,
            skipinitialspace=True,
            strict=True,
        )
        try:
            cells = next(reader)
            break
        except csv.Error as error:
            if reader.line_num == 1 and "field limit" in str(error):
                raise BadRowError(f"a cell has over {MAX_CELL_CHARACTERS:,} characters") from None
            if is_padded or '" ' not in line:
                raise BadRowError(_STRAY_QUOTE) from None
    if reader.line_num > 1:
        # Two stray quotes make a well-formed cell, which gives itself away by the rows inside it.
        inside = sum(cell.count(delimiter) for cell in cells if "\n" in cell)
        if len(cells) != width or inside >= min(max(width // 2, 2), width - 1):
            raise BadRowError(_STRAY_QUOTE)
        lines.take_further(reader.line_num - 1)
    return cells


def unguarded(cell: str) -> str:
    """Remove the apostrophe that our own CSV files put before a formula."""
    return cell[1:] if _GUARDED.match(cell) else cell


def _plain(cell: str) -> str:
    if cell in _SNOWFLAKE_NULLS:
        return ""
    return formula[1] if (formula := _EXCEL_TEXT.fullmatch(cell)) else cell


def _check_escapes(line: str, delimiter: str) -> None:
    if f"\\{delimiter}" in line or line.endswith("\\\n"):
        raise BadRowError(
            "a backslash before a delimiter or a line's end, and cells that do not fit the "
            "header. If it escapes them, as in Snowflake's exports, add --backslash-escapes"
        )


def _check_width(cells: Sequence[str], width: int, is_complete: bool) -> None:
    """People leave off empty cells at the end of a row, so a somewhat short one passes."""
    if len(cells) == width:
        return
    counts = f"{len(cells)} cell{'s' * (len(cells) != 1)} where the header has {width}"
    # Even if the extra cells are empty: `1,250` unquoted pushes a blank last field out.
    if len(cells) > width:
        raise BadRowError(f"{counts}. Quote any cell that holds the delimiter")
    if len(cells) < width and not is_complete:
        raise BadRowError(f"{counts}, and no line end: the file may be cut short")
    if len(cells) <= width // 3:
        raise BadRowError(counts)
