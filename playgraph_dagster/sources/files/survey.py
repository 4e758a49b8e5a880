"""A quick pass over a whole file, for what must be known before its first record is written."""

import codecs
import re
from collections.abc import Iterable, Iterator

from playgraph_dagster.sources.files.reading import Dialect, UnreadableFileError

# With every digit a 0 and every separator a slash, the search is nearly one for plain text.
# JSON may put backslashes before a slash.
_SHAPES = bytes.maketrans(b"123456789-. \\", b"000000000////")
_ENDS_IN_YEAR = re.compile(rb"/00?/+0000")
_OVERLAP = 32


def may_hold_year_last_date(chunks: Iterable[bytes]) -> bool:
    """Whether anything looks like `04/03/2026`. It reads to the end, to meet any damage."""
    is_found, tail = False, b""
    for chunk in chunks:
        if not is_found:
            shape = tail + chunk.translate(_SHAPES)
            is_found, tail = _ENDS_IN_YEAR.search(shape) is not None, shape[-_OVERLAP:]
    return is_found


def as_utf8(chunks: Iterable[bytes], dialect: Dialect, name: str) -> Iterator[bytes]:
    """Refuses the file at the first byte that its encoding does not allow."""
    decoder, line = codecs.getincrementaldecoder(dialect.codec)(dialect.errors), 1
    try:
        for chunk in chunks:
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text.encode(errors="replace")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if dialect.encoding:
            cause = f"it is not {dialect.encoding} text. Check --encoding ({error})"
            raise UnreadableFileError(name, cause) from None
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise UnreadableFileError(
            name,
            f"line {line:,} is not UTF-8 text. Name the file's encoding, such as --encoding "
            "cp1252 for Excel's CSV. If it is UTF-8 with some damage, --encoding utf-8 rejects "
            "only the damaged records",
        ) from None
