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

from playgraph_dagster.sources.files.reading import (
    MAX_RECORD_CHARACTERS,
    NOT_UTF8,
    TOO_LONG,
    KnowsName,
    UnreadableFileError,
    has_bad_bytes,
)
from playgraph_dagster.sources.records import Record, Rejection

HEADER_WITHIN_LINES = 50
MAX_LINES_PER_ROW = 100
MAX_CELL_CHARACTERS = csv.field_size_limit()

_DELIMITERS = ",;\t|"
_KNOWN_NAMES_IN_HEADER = 2
_LONGEST_HEADER = 100_000
_SNOWFLAKE_NULLS = (r"\N", r"\\N")
_EXCEL_TEXT = re.compile(r'="([^"]*)"')
_PADDING_AFTER_QUOTE = re.compile(r'" +(?=[,;\t|]|$)')
_STRAY_QUOTE = 'a stray quote ("). Quote the whole cell, and double any quote inside it'


class BadRowError(Exception):
    pass


class Lines:
    """A file's lines, numbered from 1, with a look at those to come."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._ahead: deque[str] = deque()
        self.number = 0

    def take(self) -> str:
        """Empty at the end of the file."""
        self.number += 1
        return self._ahead.popleft() if self._ahead else self._read()

    def upcoming(self) -> Iterator[str]:
        yield from self._ahead
        while line := self._read():
            self._ahead.append(line)
            yield line

    def _read(self) -> str:
        line = rest = self._text.readline(MAX_RECORD_CHARACTERS + 1)
        while len(rest) > MAX_RECORD_CHARACTERS and not rest.endswith("\n"):
            rest = self._text.readline(MAX_RECORD_CHARACTERS + 1)
        return line


def read_table(text: IO[str], name: str, knows: KnowsName) -> Iterator[Record | Rejection]:
    lines = Lines(text)
    opening = list(islice(lines.upcoming(), HEADER_WITHIN_LINES))
    if not "".join(opening).strip() and len(opening) < HEADER_WITHIN_LINES:
        return
    header_number, delimiter, header = _find_header(opening, name, knows)
    columns, unnamed = _columns(header)
    while line := lines.take():
        origin = f"{name}:{lines.number}"
        if lines.number <= header_number:
            if lines.number < header_number and _looks_like_row(line, delimiter, len(header)):
                yield Rejection(origin, f"a row above the header, which is on line {header_number}")
            continue
        try:
            cells = read_row(line, lines, delimiter, len(header))
            if not "".join(cells).strip():
                continue
            if cells == header or _is_header(cells, knows):  # Where files were joined end to end.
                header = cells
                columns, unnamed = _columns(header)
                continue
            _check_width(cells, len(header), is_complete=line.endswith("\n"))
        except BadRowError as error:
            yield Rejection(origin, str(error))
            continue
        fields = dict(zip(columns, cells, strict=False))
        for column in unnamed:
            if not fields.get(column):
                fields.pop(column, None)
        yield Record(origin, fields)


def _find_header(opening: list[str], name: str, knows: KnowsName) -> tuple[int, str, list[str]]:
    """The first of the lines that name the most fields: its number, delimiter and cells."""
    candidates = (
        (number, delimiter, _split_leniently(line, delimiter))
        for number, line in enumerate(opening, 1)
        for delimiter in _DELIMITERS
    )
    best = max(candidates, key=lambda candidate: sum(map(knows, set(candidate[2]))))
    if sum(map(knows, best[2])) < _KNOWN_NAMES_IN_HEADER:
        first = next((line.strip() for line in opening if line.strip()), "")
        raise UnreadableFileError(
            name,
            NOT_UTF8
            if has_bad_bytes(first)
            else f"none of its first {HEADER_WITHIN_LINES} lines is a header with known field "
            f"names. It begins {first[:200]!r}. Add a header, or rename or map the columns",
        )
    return best


def _split_leniently(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True))


def _looks_like_row(line: str, delimiter: str, width: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in _split_leniently(line, delimiter))
    return filled > max(3, width // 2)


def _is_header(cells: Sequence[str], knows: KnowsName) -> bool:
    return sum(map(knows, set(cells))) > _KNOWN_NAMES_IN_HEADER


def _columns(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """A distinct name for each column, and those of the names that had to be made up."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        # Names match whatever their spaces, so the parser sees both of a pair, and compares them.
        while name in names:
            name += " "
        names[name] = None
    return list(names), [name for name, cell in zip(names, header, strict=True) if not cell.strip()]


def read_row(line: str, lines: Lines, delimiter: str, width: int) -> list[str]:
    if len(line) > MAX_RECORD_CHARACTERS:
        raise BadRowError(TOO_LONG)
    line = line.removeprefix("\ufeff")  # Where files were joined end to end.
    if '"' in line:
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

    for is_padded in (False, True):
        reader = csv.reader(row_lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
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
        for _ in range(reader.line_num - 1):
            lines.take()
    return cells


def _plain(cell: str) -> str:
    if cell in _SNOWFLAKE_NULLS:
        return ""
    return formula[1] if (formula := _EXCEL_TEXT.fullmatch(cell)) else cell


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
