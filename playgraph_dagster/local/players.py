"""The made-up players of `dev`, whose games and receipts are the same in every process.

So the events that `dev` sends fit the histories that the local services tell, and sending them
again after a restart changes nothing.
"""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from playgraph_dagster.clock import from_ms, iso, utc_now
from playgraph_dagster.local import shopping, traffic

USER_IDS = [traffic.user_id_of(number) for number in range(1, 301)]
INVENTED_FILE = "invented_at.txt"

_ZIP_CODES = ("53703", "60614", "94110")

ReceiptBody = dict[str, Any]


def invented_at(folder: Path) -> datetime:
    """When their history ends: the first time that this was asked, which `folder` keeps."""
    if not (file := folder / INVENTED_FILE).exists():
        file.write_text(iso(utc_now()))
    return datetime.fromisoformat(file.read_text())


@cache
def played(until: datetime) -> traffic.Traffic:
    return traffic.generate(2, until, len(USER_IDS))


def receipts_of(user_id: str, until: datetime) -> list[ReceiptBody]:
    """In the history service's format."""
    if user_id not in USER_IDS:
        return []
    number = USER_IDS.index(user_id)
    receipts: dict[str, ReceiptBody] = {}
    for item in shopping.generate(number, until, [user_id], played(until).edges):
        empty: ReceiptBody = {
            "id": item.receipt_id,
            "user_id": user_id,
            "purchase_date": iso(from_ms(item.at_ms)),
            "store_name": item.store_name,
            "zip": _ZIP_CODES[number % len(_ZIP_CODES)],
            "items": [],
        }
        line = {"fido": item.product_id, "description": str(item.name).upper()}
        receipts.setdefault(item.receipt_id, empty)["items"].append(line)
    return list(receipts.values())
