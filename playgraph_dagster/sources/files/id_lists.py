"""Text that lists ids: one on each line, or in one column of a table.

Mistaking a title for an id is harmless, as it matches nobody. Mistaking an id for a title would
lose it. So a line is skipped only if it cannot be an id.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from playgraph_dagster.sources.files.headers import HEADER_WITHIN_LINES, Header, NoHeaderError
from playgraph_dagster.sources.files.reading import PLAIN, Dialect, KnowsName
from playgraph_dagster.sources.files.tables import (
    BadRowError,
    Lines,
    read_row,
    read_rows,
    unguarded,
)
from playgraph_dagster.sources.records import Record, Rejection

_EXCEL_HINT = re.compile(r"sep=.\n?")
# `u17 asked by phone` is an id with a remark.
_TITLE = re.compile(r"[^\d ]+ ")


def read_id_list(
    text: IO[str], name: str, knows: KnowsName, column: str, dialect: Dialect = PLAIN
) -> Iterator[Record | Rejection]:
    """An id that stands under no header is given the name `column`."""
    lines = Lines(text, dialect.has_escapes)
    opening = list(islice(lines.upcoming(), HEADER_WITHIN_LINES))
    try:
        header_number, header = Header.find(opening, name, knows, least_known=1)
    except NoHeaderError:
        header = None
    table = header if header and len(header.columns) > 1 else None
    while (not table or lines.number + 1 < header_number) and (line := lines.take()):
        origin = f"{name}:{lines.number}"
        try:
            cells = read_row(line, lines, table.delimiter if table else ",", width=1)
        except BadRowError as error:
            yield Rejection(origin, str(error))
            continue
        first, *others = [cell.strip() for cell in cells if cell.strip()] or [""]
        if not first or _EXCEL_HINT.fullmatch(line) or (knows(first) and not others):
            continue
        if table and _TITLE.match(first) and len(others) + 1 < len(table.columns):
            continue
        if table and others:
            yield Rejection(origin, f"a row above the header, which is on line {header_number}")
        elif others or (not header and re.search("[;\t]", first)):
            advice = f"Name them in a header or with --columns, one of them {column}"
            yield Rejection(origin, f"the line has several columns. {advice}")
        else:
            yield Record(origin, {column: unguarded(first)})
    if table:
        lines.take()
        yield from read_rows(lines, table, name, knows)
