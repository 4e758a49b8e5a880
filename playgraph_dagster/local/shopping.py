"""Made-up receipts, with a preference for affinity to find and habits for the forecast."""

from collections.abc import Collection, Iterator, Sequence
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
_HABITS = (0.9, 0.5, 0.25, *[0.2] * 8)
_SHARE_OF_FANS = 0.8
_SHARE_OF_OTHERS = 0.12
_DAYS = 70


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
        # With lists of one length, the favourite alone would make a shopper count as heavier.
        staples = random.sample(_SHELF, random.randint(3, len(_HABITS)))
        for receipt, at_ms in enumerate(_trips(random, now)):
            store = random.choice(list(STORE_TYPES))
            usual = zip(staples, _HABITS, strict=False)
            basket = [product for product, habit in usual if random.random() < habit]
            basket += [FAVOURITE] if likes_it and receipt % 3 == 0 else []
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


def _trips(random: Random, now: datetime) -> Iterator[int]:
    """Each shopper has a pace and an hour of the day, and one in four stops coming."""
    midnight_ms, hour = to_ms(now) // DAY_MS * DAY_MS, random.uniform(9, 21)
    pace, last_day = random.choice((4, 7, 7, 14, 21)), random.choice((1, 1, 1, 30))
    days_ago = _DAYS - random.uniform(0, pace)
    while days_ago >= last_day:
        hours = hour + random.uniform(-1, 1) - 24 * int(days_ago)
        yield midnight_ms + int(hours * DAY_MS / 24)
        days_ago -= pace * random.uniform(0.7, 1.3)
