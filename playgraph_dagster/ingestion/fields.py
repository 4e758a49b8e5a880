"""Ids, text, whole numbers and flags, from whatever type a message, file or warehouse gave them.

Each `parse_` function takes a value that is not absent, and returns it or raises `FieldError`.
"""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral
from uuid import UUID

from pydantic import ValidationError

MAX_ID_LENGTH = 256
MAX_TEXT_LENGTH = 1_024
MAX_WHOLE_NUMBER = 2**31 - 1

_QUOTED_LENGTH = 40
# From here on a float cannot tell neighbouring integers apart.
_FLOAT_EXACT_BELOW = 2**53
_LONGEST_NUMBER = 10**MAX_TEXT_LENGTH

_SCIENTIFIC = re.compile(r"([0-9](?:[.,][0-9]{1,40})?)[Ee]\+([0-9]{1,3})")
_POINT_OR_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_WRITTEN_WHOLE_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)
        (?P<digits>[1-9][0-9]{0,2}(?P<gap>[,.'\u2019\s])[0-9]{3}(?:(?P=gap)[0-9]{3}){0,9}
                  |[0-9]{1,40})
        (?:(?!(?P=gap))[.,]0*)?""",
    re.VERBOSE,
)
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
# Python, a spreadsheet and Java print 123.0, 123,0 and 1.23456789E8.
_PRINTED_FLOAT = re.compile(r"-?[0-9]+(?:\.0+|,00?)|[0-9]\.[0-9]+E[0-9]{1,2}")

# Most ids are like this, and no rule below touches them: too long for a null's word, and no number.
_PLAIN_ID = re.compile(rf"(?![-0-9.E]*$)[-.:\w]{{10,{MAX_ID_LENGTH}}}", re.ASCII)

# What databases and languages print for no value, and nobody names a game or a brand.
_NULL_MARKS = frozenset(
    {"", "NULL", "null", "undefined", "nan", "NaN", "NaT", r"\N", r"\\N", "#N/A"}
    | {"<NA>", "<nil>", "<null>", "<NULL>", "(null)", "(NULL)", "[null]", "[NULL]"}
)
# These mean no value too, except in a name, where they may be meant.
_NULL_WORDS = frozenset(
    {mark.lower() for mark in _NULL_MARKS} | {"none", "(none)", "<none>", "nil", "na", "n/a"}
)
# No program prints its null like this, and a person may go by it.
_GIVEN_NAMES = frozenset({"Nan", "Nat", "nat", "Na", "Nil"})


class FieldError(ValueError):
    """Why a value is refused, worded to follow its field's name: "is not a whole number"."""


def is_absent(value: object) -> bool:
    """Null, blank text, or what pandas puts in a null's place."""
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, int):
        return False
    if isinstance(value, float):
        return math.isnan(value)
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_null(value: object) -> bool:
    """Absent, or a mark such as `NULL` that means no value in any field."""
    return value.strip() in _NULL_MARKS if isinstance(value, str) else is_absent(value)


def spells_null(value: object) -> bool:
    """Any word for no value, `None` and `N/A` included. Not for names."""
    if not isinstance(value, str):
        return False
    word = value.strip()
    return word.lower() in _NULL_WORDS and word not in _GIVEN_NAMES


def parse_incoming_id(value: object) -> str:
    """An id that is about to be stored, so what an export made of a null or a number is refused."""
    if type(value) is str and _PLAIN_ID.fullmatch(value):
        return value
    text = parse_id(value)
    if text.lower() in _NULL_WORDS and text not in _GIVEN_NAMES:
        raise FieldError(f"is missing: {quote(text)} is a word for no value")
    if ("." in text or "," in text) and _PRINTED_FLOAT.fullmatch(text):
        raise FieldError(
            f"went through a float, and would count as another id: {quote(text)}. "
            "Export it as text or as a whole number"
        )
    return text


def parse_id(value: object) -> str:
    """Any id that the graph may hold, `NULL` and `123.0` included: for looking one up."""
    if not isinstance(value, str):
        value = _id_as_text(native(value))
    text = _trimmed(value, MAX_ID_LENGTH)
    if "+" in text and _SCIENTIFIC.fullmatch(text):
        raise _lost_digits(text)
    return text


def parse_text(value: object) -> str:
    if not isinstance(value, str):
        value = native(value)
        # A game may be called 2048, and a column of such names arrives as numbers.
        is_fraction = isinstance(value, float | Decimal) and not _is_whole(value)
        value = str(value) if is_fraction else _id_as_text(value)
    return _trimmed(value, MAX_TEXT_LENGTH)


def parse_whole_number(value: object, minimum: int = 0, maximum: int = MAX_WHOLE_NUMBER) -> int:
    number = value if type(value) is int else _as_whole_number(native(value))
    if number is None or not minimum <= number <= maximum:
        raise FieldError(f"is not a whole number from {minimum} to {maximum}: {quote(value)}")
    return number


def parse_flag(value: object) -> bool:
    value = native(value)
    if isinstance(value, str):
        flag = False if spells_null(value) else _FLAGS.get(value.strip().lower())
        if flag is not None:
            return flag
    elif isinstance(value, int | float | Decimal) and value in (0, 1):
        return bool(value)
    raise FieldError(f"is neither true nor false: {quote(value)}")


def native(value: object) -> object:
    """The plain Python value behind a NumPy scalar, a UUID or Parquet's untyped text."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value  # type: ignore[attr-defined]


def quote(value: object) -> str:
    """The start of a value, as valid and printable Unicode whatever it held."""
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and abs(value) >= _LONGEST_NUMBER:
        return "a very long number"
    text = str(value)
    shown = repr(text[:_QUOTED_LENGTH]) if isinstance(value, str) else text[:_QUOTED_LENGTH]
    return shown + ("..." if len(text) > _QUOTED_LENGTH else "")


def describe(error: ValidationError) -> str:
    """The reason for rejecting a record whose pydantic model is built on these parsers."""
    problems = []
    for problem in error.errors(include_url=False, include_input=False):
        cause = problem.get("ctx", {}).get("error", problem["msg"])
        field = ".".join(map(str, problem["loc"]))
        problems.append(f"{field} {'is missing' if problem['type'] == 'missing' else cause}")
    return "; ".join(problems)


def _trimmed(value: str, limit: int) -> str:
    text = value.strip()
    if not text:
        raise FieldError("is empty")
    if len(text) > limit:
        raise FieldError(f"has {len(text):,} characters, over the limit of {limit:,}")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise FieldError(f"is not valid Unicode: {quote(text)}") from None
    return text


def _id_as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise FieldError(f"is not text: {quote(value)}")
    if not _is_whole(value):
        raise FieldError(f"is neither text nor a whole number: {quote(value)}")
    if isinstance(value, float) and abs(value) >= _FLOAT_EXACT_BELOW:
        raise _lost_digits(value)
    if not -_LONGEST_NUMBER < value < _LONGEST_NUMBER:
        raise FieldError("is too long a number")
    return str(int(value))


def _lost_digits(value: object) -> FieldError:
    return FieldError(f"was stored as a number and lost digits: {quote(value)}. Export it as text")


def _is_whole(number: int | float | Decimal) -> bool:
    if isinstance(number, Decimal):
        return number.is_finite() and number == number.to_integral_value()
    return isinstance(number, int) or number.is_integer()


def _as_whole_number(value: object) -> int | None:
    if isinstance(value, str):
        return _read_whole_number(value.strip())
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    return int(value) if _is_whole(value) and -_LONGEST_NUMBER < value < _LONGEST_NUMBER else None


def _read_whole_number(text: str) -> int | None:
    if len(text) < 20 and text.isascii() and text.isdigit():
        return int(text)
    if scientific := _SCIENTIFIC.fullmatch(text):
        # A spreadsheet saves 1254 as 1.25E+03, so the digits shown must reach the units.
        if int(scientific[2]) > len(scientific[1][2:]):
            raise FieldError(f"may have been rounded: {quote(text)}. Write all of its digits")
        return _as_whole_number(Decimal(text.replace(",", ".")))
    if _POINT_OR_THOUSANDS.fullmatch(text):
        raise FieldError(
            f"is ambiguous, as the point may mark decimals or thousands: {quote(text)}. "
            "Write a whole number in digits alone"
        )
    written = _WRITTEN_WHOLE_NUMBER.fullmatch(text)
    return int(written["sign"] + re.sub(r"\D", "", written["digits"])) if written else None
