"""Bulk-builds a large, skewed graph in the stored format, far faster than the writers would."""

import random
import uuid
from collections import Counter
from itertools import accumulate

from playgraph_dagster.clock import DAY_MS, from_ms, to_ms
from playgraph_dagster.graph import schema

GAMES, RETAILERS, PRODUCTS, CATEGORIES = 400, 300, 20_000, 60
PLAYS_PER_PLAYER, PRODUCTS_PER_SHOPPER = 5, 10

_BATCH = 10_000

_INDEXES = (
    "CREATE INDEX product_id_idx FOR (p:Product) ON p.product_id",
    "CREATE INDEX category_id_idx FOR (c:Category) ON c.category_id",
    "CREATE INDEX retailer_id_idx FOR (r:Retailer) ON r.retailer_id",
    "CREATE INDEX purchased_last_idx FOR ()-[r:PURCHASED]-() ON r.last",
    "CALL db.awaitIndexes()",
)
_USERS = "CREATE (:User {user_id: row, timezone: 'UTC', created_at: $now})"
_GAMES = """CREATE (:Game {app_id: 'game-' + row, app_name: 'Game ' + row % 200,
    platform: ['android', 'ios'][row / 200], app_category: 'Puzzle'})"""
_RETAILERS = """CREATE (:Retailer {retailer_id: 'RET_Store ' + row, name: 'Store ' + row,
    venue_type: 'Grocery'})"""
_CATEGORIES = "CREATE (:Category {category_id: 'CAT_aisle_' + row, name: 'Aisle ' + row})"
_PRODUCTS = """MATCH (c:Category {category_id: 'CAT_aisle_' + row[2]})
    CREATE (:Product {product_id: row[1], name: 'Item ' + row[0], brand: 'Brand ' + row[0] % 900,
                      category: c.name, created_at: $now})-[:IN_CATEGORY]->(c)"""
# Statuses are a day old, which leaves a sweep something to do.
_PLAYS = """
    WITH row[0] AS user_id, 'game-' + row[1] AS app_id, row[2] AS start, row[3] AS step,
         row[4] AS n, datetime({epochMillis: row[5], timezone: 'Z'}) AS expiry
    MATCH (u:User {user_id: user_id}) MATCH (g:Game {app_id: app_id})
    WITH *, range(0, n)[-50..] AS kept, expiry > $now - duration('P1D') AS is_active,
         [i IN range(0, n) | datetime({epochMillis: start + i * step, timezone: 'Z'})] AS at,
         CASE n WHEN 0 THEN 0.0 ELSE step / 86400000.0 END AS interval
    CREATE (u)-[:PLAYS {
      timestamps: at[-50..], points_earned: [i IN kept | sign(i) * (10 + start % 490)],
      transaction_ids: [i IN kept | CASE i WHEN 0 THEN 'install' ELSE 't' + start + '-' + i END],
      times: n, total_points: n * (10 + start % 490), first: at[0], valid_at: at[0],
      install_date: at[0], expires_at: expiry, last: at[n], avg_interval_days: interval,
      _offered_at_ms: [start], _offered_until_ms: [expiry.epochMillis],
      play_engagement: sign(n) / (1 + ($now.epochMillis - at[n].epochMillis) / 86400000.0
                                      / (interval + 1)),
      status: CASE WHEN is_active THEN 'active' ELSE 'expired' END, is_active: is_active,
      invalid_at: CASE WHEN NOT is_active THEN expiry END}]->(g)
    FOREACH (i IN range(1, n - 50) | CREATE (:ArchivedMilestone {user_id: user_id, app_id: app_id,
      transaction_id: 't' + start + '-' + i, timestamp: at[i], points: 10 + start % 490}))"""
_PURCHASED = """
    WITH row, row[2] AS last, row[3] AS step, row[4] AS n
    MATCH (u:User {user_id: row[0]}) MATCH (p:Product {product_id: row[1]})
    CREATE (u)-[:PURCHASED {
      timestamps: [i IN range(n - 1, 0, -1) |
                   datetime({epochMillis: last - i * step, timezone: 'Z'})],
      receipt_ids: [i IN range(1, n) | 'r' + last + '-' + i], times: n,
      last: datetime({epochMillis: last, timezone: 'Z'}),
      avg_interval_days: sign(n - 1) * step / 86400000.0,
      repurchase_likelihood: sign(n - 1) / (1.0 + ($now.epochMillis - last) / (step + 86400000.0))
    }]->(p)"""
_SHOPS_AT = """
    MATCH (u:User {user_id: row[0]}) MATCH (r:Retailer {retailer_id: 'RET_Store ' + row[1]})
    CREATE (u)-[:SHOPS_AT {frequency: row[2],
                           last_visit: datetime({epochMillis: row[3], timezone: 'Z'})}]->(r)"""
_SHOPS_IN = """
    MATCH (u:User {user_id: row[0]}) MATCH (c:Category {category_id: 'CAT_aisle_' + row[1]})
    CREATE (u)-[:SHOPS_IN {purchase_count: row[2]}]->(c)"""


def build(graph, edges, now):
    """`edges` PLAYS and as many PURCHASED. The same arguments give the same graph."""
    draw = random.Random(1)
    users = _uuids(draw, edges // 4)
    players = users[: edges // PLAYS_PER_PLAYER]
    shoppers = draw.sample(users, edges // PRODUCTS_PER_SHOPPER)
    products = _uuids(draw, PRODUCTS)
    plays = _pairs(draw, players, GAMES, edges, skew=1.7)
    bought = _pairs(draw, shoppers, PRODUCTS, edges, skew=0.9)
    visited = _pairs(draw, shoppers, RETAILERS, 3 * len(shoppers), skew=1.7)

    now_ms = to_ms(now)
    purchases = [[user, products[p], *_purchase(draw, now_ms)] for user, p in bought]
    by_category = Counter()
    for (user, product), purchase in zip(bought, purchases, strict=True):
        by_category[user, product % CATEGORIES] += purchase[-1]

    schema.ensure(graph)
    for index in _INDEXES:
        graph.driver.execute_query(index)
    for statement, rows in (
        (_USERS, users),
        (_GAMES, range(GAMES)),
        (_RETAILERS, range(RETAILERS)),
        (_CATEGORIES, range(CATEGORIES)),
        (_PRODUCTS, [[n, product, n % CATEGORIES] for n, product in enumerate(products)]),
        (_PLAYS, [[*pair, *_play(draw, now_ms)] for pair in plays]),
        (_PURCHASED, purchases),
        (_SHOPS_AT, [[*pair, draw.randint(1, 30), _recent(draw, now_ms)] for pair in visited]),
        (_SHOPS_IN, [[*pair, count] for pair, count in by_category.items()]),
    ):
        for start in range(0, len(rows), _BATCH):
            batch = list(rows[start : start + _BATCH])
            graph.driver.execute_query(
                f"UNWIND $rows AS row {statement}", rows=batch, now=from_ms(now_ms)
            )


def _uuids(draw, count):
    return [str(uuid.UUID(int=draw.getrandbits(128))) for _ in range(count)]


def _pairs(draw, users, things, count, skew):
    """Zipf-distributed, and shuffled so that a user's edges lie apart on disk, as in life."""
    weights = list(accumulate(rank**-skew for rank in range(1, things + 1)))
    appetites = list(accumulate(draw.lognormvariate(0, 0.6) for _ in users))
    pairs = {}
    while missing := count - len(pairs):
        who = draw.choices(users, cum_weights=appetites, k=missing)
        what = draw.choices(range(things), cum_weights=weights, k=missing)
        pairs.update(dict.fromkeys(zip(who, what, strict=True)))
    return draw.sample(list(pairs), count)


def _recent(draw, now_ms):
    """Two in three fall within 90 days."""
    return now_ms - int(draw.expovariate(1 / 80) * DAY_MS)


def _play(draw, now_ms):
    """The install, the gap between milestones, their number, and the expiry."""
    milestones = draw.randint(51, 150) if draw.random() < 0.002 else int(draw.expovariate(1 / 6))
    milestones = min(milestones, 150)
    step = int(draw.uniform(0.05, 4) * DAY_MS)
    last = _recent(draw, now_ms)
    return last - milestones * step, step, milestones, last + int(draw.uniform(1, 45) * DAY_MS)


def _purchase(draw, now_ms):
    """The last purchase, the gap between purchases, and their number."""
    times = min(1 + int(draw.expovariate(1)), 50)
    return _recent(draw, now_ms), int(min(draw.lognormvariate(3, 0.8), 365) * DAY_MS), times
