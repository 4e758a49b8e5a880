"""Made-up receipts, with one preference planted in them for a cross-domain read to find."""

from collections.abc import Collection, Sequence
from datetime import datetime
from random import Random
from uuid import NAMESPACE_URL, uuid5

from playgraph_dagster.clock import DAY_MS, to_ms
from playgraph_dagster.purchases.events import LineItem

FAVOURITE = ("Cold Brew Coffee", "Drinks")
FANS_APP_ID, FANS_APP_NAME = "com.example.solitaire", "Solitaire Safari"
STORE_TYPES = {"Corner Market": "convenience", "Valley Grocer": "grocery", "Depot Club": "club"}

_BRAND = "Example Foods"
_SHELF = (
    ("Orange Juice", "Drinks"),
    ("Sparkling Water", "Drinks"),
    ("Whole Milk", "Dairy"),
    ("Greek Yogurt", "Dairy"),
    ("Sourdough", "Bakery"),
    ("Bagels", "Bakery"),
    ("Salmon Fillet", "Meat & Seafood"),
    ("Chicken Thighs", "Meat & Seafood"),
    ("Tortilla Chips", "Snacks"),
    ("Trail Mix", "Snacks"),
    ("Dish Soap", "Household"),
    ("Paper Towels", "Household"),
)
_SHARE_OF_FANS = 0.8
_SHARE_OF_OTHERS = 0.12


def _product_id(name: str) -> str:
    return str(uuid5(NAMESPACE_URL, name))


PRODUCTS = {
    _product_id(name): {"name": name, "brand": _BRAND, "category": category}
    for name, category in (*_SHELF, FAVOURITE)
}


def generate(
    seed: int, now: datetime, shoppers: Sequence[str], played: Collection[tuple[str, str]]
) -> list[LineItem]:
    """`played` has users with their games. The players of one are likelier to buy the favourite."""
    random = Random(seed)
    items = []
    for user_id in shoppers:
        is_fan = (user_id, FANS_APP_ID) in played
        likes_it = random.random() < (_SHARE_OF_FANS if is_fan else _SHARE_OF_OTHERS)
        for receipt in range(random.randint(2, 4)):
            at_ms = to_ms(now) - random.randrange(60 * DAY_MS)
            store = random.choice(list(STORE_TYPES))
            basket = random.sample(_SHELF, 3) + ([FAVOURITE] if likes_it else [])
            items += [
                LineItem(
                    user_id,
                    f"{user_id}-receipt-{receipt}",
                    _product_id(name),
                    at_ms,
                    store_name=store,
                    name=name,
                    brand=_BRAND,
                    category=category,
                )
                for name, category in basket
            ]
    return items
