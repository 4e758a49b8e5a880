"""The id that a text leads to: above all, which texts are one brand, and which are none."""

import re
import unicodedata

from playgraph_dagster.ingestion.fields import spells_null
from playgraph_dagster.purchases.ids import category_id, to_uuid
from playgraph_dagster.purchases.storing.descriptions import UNKNOWN_BRAND

# "No Name" and "Brandless" are brands.
_NO_BRAND = re.compile(
    rf"""(brand)?(unknown|none|missing|unavailable|unspecified|unassigned|other|others|tbd|na
                 |not(available|applicable|specified|provided|known|set|found))(brands?)?
         |nobrand(name)?|unbranded|nonbranded|notbranded|generic|doesnotapply|misc|miscellaneous
         |various|blank|empty|null|0*|{UNKNOWN_BRAND.replace("_", "")}""",
    re.VERBOSE | re.IGNORECASE,
)
_APOSTROPHES = str.maketrans("\u2018\u2019\u00b4`", "''''", "\u00ae\u2122")


def brand_id(text: str) -> str | None:
    """The same in any letter case, spacing, apostrophe or trademark sign. None for no brand."""
    folded = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).casefold()
    is_null = spells_null(text) and text.strip() != "NAN"  # In capitals it is a baby formula.
    if is_null or _NO_BRAND.fullmatch("".join(filter(str.isalnum, folded))):
        return None
    return " ".join(folded.split())


def derived_id(kind: str, text: str) -> str | None:
    """For the kinds whose id follows from a name, or has several forms."""
    ids = {"brand": brand_id(text), "category": category_id(text), "product": to_uuid(text)}
    return ids.get(kind)
