"""Descriptive fields take a real value over a fallback, then the newest, then the greater.

That is a maximum, so the order in which the claims arrive does not matter.
"""

from typing import NamedTuple

from playgraph_dagster.ingestion.capped import text_order

FALLBACK, FROM_RECEIPT, REAL = range(3)

# Values without a date count as older than every line item, and rank in this order.
INHERITED_MS = 0
LEGACY_TWIN_MS = -1
REPAIRED_MS = -2


class Claim(NamedTuple):
    rank: int
    at_ms: int
    value: str


def fallback(value: str) -> Claim:
    return Claim(FALLBACK, INHERITED_MS, value)


def stronger(held: Claim, offered: Claim) -> Claim:
    if offered[:2] == held[:2]:
        return offered if text_order(offered.value) > text_order(held.value) else held
    return max(held, offered)
