"""The ids of the purchase graph's nodes, each made in this one place."""

import base64
import re
import unicodedata
from functools import lru_cache
from uuid import UUID

_HYPHENATED = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_UUID_TEXT = re.compile(
    rf"(?:urn:uuid:)?{_HYPHENATED}|\{{{_HYPHENATED}\}}|[0-9a-f]{{32}}", re.IGNORECASE | re.ASCII
)
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{22,60}={0,2}")
_TO_STANDARD = str.maketrans("-_", "+/")


@lru_cache(maxsize=65_536)
def to_uuid(product_id: str) -> str | None:
    """A product's id as a lower-case, hyphenated UUID, or None if it is in no known form.

    It arrives as UUID text, or as base64 of the 16 bytes or of the text.
    """
    text = product_id.strip()
    if not _UUID_TEXT.fullmatch(text):
        raw = _decoded(text)
        if len(raw) == 16:
            return str(UUID(bytes=raw))
        text = raw.decode("latin-1")
    return str(UUID(text.lower())) if _UUID_TEXT.fullmatch(text) else None


def _decoded(text: str) -> bytes:
    digits = text.rstrip("=").translate(_TO_STANDARD)
    if not _BASE64.fullmatch(text) or len(digits) % 4 == 1:
        return b""
    raw = base64.b64decode(digits + "==")
    # Any 22 letters decode to 16 bytes. Only what an encoder would have written is an id.
    return raw if base64.b64encode(raw).decode().rstrip("=") == digits else b""


@lru_cache(maxsize=16_384)
def category_id(name: str) -> str:
    """`Meat & Seafood` is `CAT_meat_seafood`. Letters and digits of every script are kept."""
    text = unicodedata.normalize("NFC", name.strip().lower())
    kept = [" "]
    for character in text:
        # Many scripts write their vowels as marks on a letter, and words differ by those alone.
        is_mark_on_letter = unicodedata.category(character)[0] == "M" and kept[-1] != " "
        kept.append(character if character.isalnum() or is_mark_on_letter else " ")
    words = "".join(kept).split() or [f"u{ord(symbol):x}" for symbol in text]
    return "CAT_" + "_".join(words)


def retailer_id(store_name: str) -> str:
    return f"RET_{store_name}"


def community_id(category_id: str, zip_code: str) -> str:
    return f"COMM_{category_id}_{zip_code}"
