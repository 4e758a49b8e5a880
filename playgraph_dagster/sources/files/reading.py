"""What the readers of the several formats agree on."""

import re
from collections.abc import Callable

from playgraph_dagster.errors import PlayGraphError

KnowsName = Callable[[str], bool]
"""Whether a name is one of the subject's fields. It tells a header from a title."""

# Ten of SQS's largest messages, as one receive captures them, fit in this.
MAX_RECORD_CHARACTERS = 16_000_000

TOO_LONG = f"longer than the limit of {MAX_RECORD_CHARACTERS:,} characters"
NOT_UTF8 = "not UTF-8 text. Save the file as UTF-8"

# Text is decoded with surrogateescape, so that a bad byte costs its own record and no other.
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class UnreadableFileError(PlayGraphError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"Cannot read {name}: {cause.rstrip('.')}.")


def has_bad_bytes(text: str) -> bool:
    return not text.isascii() and _BAD_BYTE.search(text) is not None
