"""What the readers of the several formats agree on."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass

from playgraph_dagster.errors import PlayGraphError

KnowsName = Callable[[str], bool]
"""Whether a name is one of the subject's fields. It tells a header from a title."""

# Ten of SQS's largest messages, as one receive captures them, fit in this.
MAX_RECORD_CHARACTERS = 16_000_000
# A value takes tens of bytes in memory, however short its text.
MAX_RECORD_VALUES = 1_500_000
MAX_COLUMNS = 10_000
# How many times its size a large gzip file or Parquet row group may unpack to.
MAX_PACKING_RATIO = 250

TOO_MANY_VALUES = f"over the limit of {MAX_RECORD_VALUES:,} values, counted by their separators"
TOO_MANY_COLUMNS = f"it has over {MAX_COLUMNS:,} columns, the limit. Export only those you need"
TOO_LONG = f"longer than the limit of {MAX_RECORD_CHARACTERS:,} characters"
NOT_UTF8 = "not UTF-8 text. Save the file as UTF-8"

# What surrogateescape makes of a bad byte, which then costs its own record and no other.
_BAD_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Dialect:
    """What a person says of how a text file is written."""

    encoding: str | None = None
    columns: tuple[str, ...] = ()
    has_escapes: bool = False

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding or "utf-8").name.startswith("utf-8")

    @property
    def codec(self) -> str:
        return self.encoding if self.encoding and not self.is_utf8 else "utf-8-sig"

    @property
    def errors(self) -> str:
        """A bad byte may mean another encoding, unless somebody has said that this is UTF-8."""
        return "surrogateescape" if self.encoding and self.is_utf8 else "strict"


PLAIN = Dialect()


class UnreadableFileError(PlayGraphError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"Cannot read {name}: {cause.rstrip('.')}.")


def folded(name: str) -> str:
    """A column's name in lower case, with only its letters and digits."""
    return "".join(filter(str.isalnum, name)).casefold()


def has_bad_bytes(text: str) -> bool:
    return not text.isascii() and _BAD_BYTE.search(text) is not None
