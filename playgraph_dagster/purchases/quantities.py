"""Whether a line's quantity makes it a purchase. Only its sign matters."""

import re
import unicodedata
from collections.abc import Mapping

from playgraph_dagster.ingestion.fields import FieldError, is_null, native, quote, spells_null

RETURNED_OR_VOID = "returned or void"

_LONGEST = 80
# Accountants put a negative number in brackets, and SAP puts its minus last.
_QUANTITY = re.compile(
    r"""(?P<bracket>\()?\s*
        (?:(?P<minus>[-\u2212\u2013])|\+)?\s*
        (?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9])?[.,]?)(?:[eE][+-]?[0-9]+)?
        (?P<minus_last>-)?\s*
        (?:[^\W\d_]+\.?)?\s*
        (?(bracket)\))""",
    re.VERBOSE,
)


def is_returned_or_void(quantity: object) -> bool:
    """A line without a quantity is a purchase. Raises `FieldError` for one that is no number."""
    if isinstance(quantity, Mapping) and "value" in quantity:  # As protobuf's Decimal has it.
        quantity = quantity["value"]
    if is_null(quantity) or spells_null(quantity):
        return False
    text = unicodedata.normalize("NFKC", str(native(quantity))).strip()
    written = _QUANTITY.fullmatch(text) if len(text) <= _LONGEST else None
    if written is None:
        raise FieldError(f"is not a number such as 2, 0.45 or -1: {quote(quantity)}")
    is_negative = any(written.group("bracket", "minus", "minus_last"))
    return is_negative or not re.search("[1-9]", written["digits"])
