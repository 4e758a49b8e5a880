"""A file of users to load: an id on each line, or a table with a `user_id` column."""

import csv
import re
from pathlib import Path

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import FieldError, parse_id
from playgraph_dagster.ingestion.names import normalise

_HEADER_WITHIN_LINES = 20
_SEPARATOR = re.compile("[,;\t]")


def read_user_ids(path: Path) -> list[str]:
    """Each id once. A bad line refuses the whole file, before anything is sent."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = list(file)
    except UnicodeError:
        raise PlayGraphError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    header_line, delimiter, column = _find_header(lines)
    rows = csv.reader(lines[header_line:], delimiter=delimiter, strict=True)
    ids = []
    number = header_line + 1
    try:
        for cells in rows:
            if "".join(cells).strip():
                if not header_line and _SEPARATOR.search(lines[number - 1]):
                    raise FieldError("shares its line with other columns. Add a header row")
                if column >= len(cells) or not cells[column].strip():
                    raise FieldError("is missing")
                if "\n" in cells[column]:
                    raise FieldError("runs over several lines. Check its quotes")
                ids.append(parse_id(cells[column]))
            number = header_line + rows.line_num + 1
    except (FieldError, csv.Error) as error:
        cause = f"user_id {error}" if isinstance(error, FieldError) else f"not valid CSV: {error}"
        raise PlayGraphError(f"{path}:{number}: {cause}. Nothing was sent.") from None
    return list(dict.fromkeys(ids))


def _find_header(lines: list[str]) -> tuple[int, str, int]:
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        delimiter = match[0] if (match := _SEPARATOR.search(line)) else ","
        names = [normalise(name.strip(' "\n')) for name in line.split(delimiter)]
        if (wanted := normalise("user_id")) in names:
            return number, delimiter, names.index(wanted)
    return 0, ",", 0
