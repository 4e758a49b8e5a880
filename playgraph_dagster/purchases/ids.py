"""The ids that are derived from names, each made in this one place."""

import unicodedata
from functools import lru_cache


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
