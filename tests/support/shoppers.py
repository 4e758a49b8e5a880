"""Made-up shoppers who are as unequal as real ones, as rows of a snapshot."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playgraph_dagster.clock import to_ms
from playgraph_dagster.insights.affinity.computing import AffinityCounts
from playgraph_dagster.snapshots import tables
from playgraph_dagster.snapshots.views import Views
from tests.support.played import NOW, day

CATEGORIES, RETAILERS, BRANDS = 300, 100, 1_999
RECENTLY_MS = to_ms(day(-10))


@dataclass
class Baskets:
    """Parallel arrays, with an entry for each shopper and product that they bought."""

    shopper: np.ndarray
    product: np.ndarray
    products: int

    @classmethod
    def skewed(cls, dice, shoppers, products, typical_size):
        """A basket's size is log-normal, and a product's share falls with its rank."""
        sizes = np.ceil(dice.lognormal(np.log(typical_size), 1.0, shoppers)).astype(int)
        shares = 1 / np.arange(10, products + 10)
        drawn = dice.choice(products, sizes.sum(), p=shares / shares.sum())
        pairs = np.unique(np.repeat(np.arange(shoppers), sizes) * products + drawn)
        return cls(pairs // products, pairs % products, products)

    @property
    def sizes(self):
        return np.bincount(self.shopper)

    def plant(self, buyers):
        """A new product that exactly these shoppers bought. Returns its id."""
        self.shopper = np.concatenate([self.shopper, buyers])
        self.product = np.concatenate([self.product, np.full(len(buyers), self.products)])
        self.products += 1
        return f"p{self.products - 1}"


def as_tables(baskets, players):
    """`players` has each game's shoppers. A shopper visits a retailer for every ten products."""
    gamers = np.concatenate(list(players.values()))
    games = np.repeat(list(players), [len(own) for own in players.values()])
    products, visits = np.arange(baskets.products), slice(None, None, 10)
    return {
        tables.EDGES: {
            "user_id": _ids("u", gamers),
            "app_id": games,
            "times": 0,
            "total_points": 0,
            "first": RECENTLY_MS,
            "install_date": RECENTLY_MS,
        },
        tables.GAMES: {"app_id": list(players)},
        tables.PURCHASES: {
            "user_id": _ids("u", baskets.shopper),
            "product_id": _ids("p", baskets.product),
            "receipt_id": "r",
            "timestamp": RECENTLY_MS,
        },
        tables.PRODUCTS: {
            "product_id": _ids("p", products),
            "name": _ids("Product ", products),
            "brand": _ids("Brand ", products % BRANDS),
            "category": _ids("Aisle ", products % CATEGORIES),
            "category_id": _ids("CAT_aisle_", products % CATEGORIES),
        },
        tables.VISITS: {
            "user_id": _ids("u", baskets.shopper[visits]),
            "receipt_id": _ids("r", baskets.product[visits]),
            "retailer_id": _ids("RET_", baskets.product[visits] % RETAILERS),
            "timestamp": RECENTLY_MS,
        },
        tables.RETAILERS: {"retailer_id": _ids("RET_", np.arange(RETAILERS))},
    }


def arrow_tables(baskets, players):
    given = as_tables(baskets, players)
    for table in tables.TABLES:
        columns = given.get(table, {table.key[0]: []})
        length = len(columns[table.key[0]])
        filled = [_column(columns.get(field.name), field.type, length) for field in table.schema]
        yield table, pa.table(filled, schema=table.schema)


def findings_by_game(database, baskets, players):
    for table, rows in arrow_tables(baskets, players):
        database.create(table.name, table.schema)
        database.insert(table.name, rows)
    Views(database, None).add_twins()
    return {game.app_id: game.findings for game in AffinityCounts(database, to_ms(NOW)).games()}


def at_random(dice, baskets, count):
    return dice.choice(len(baskets.sizes), count, replace=False)


def heavy(dice, baskets, count):
    """A shopper's chance of playing is in proportion to their basket."""
    return dice.choice(
        len(baskets.sizes), count, replace=False, p=baskets.sizes / len(baskets.shopper)
    )


def heaviest(dice, baskets, count):
    """Half of the very largest baskets."""
    return dice.choice(np.argsort(-baskets.sizes)[: 2 * count], count, replace=False)


def with_a_favourite(dice, baskets, count):
    """Players, and a new product that each has a 15% chance of buying, and anyone else 5%."""
    players, chances = at_random(dice, baskets, count), np.full(len(baskets.sizes), 0.05)
    chances[players] = 0.15
    return players, baskets.plant(np.flatnonzero(dice.random(len(chances)) < chances))


def _ids(prefix, numbers):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _column(values, kind, length):
    is_one_value = values is None or isinstance(values, str | int)
    return pa.repeat(pa.scalar(values, kind), length) if is_one_value else pa.array(values, kind)
