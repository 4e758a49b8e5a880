"""What the purchase graph must be for a set of line items, without any of the writer's code."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from uuid import UUID

import pytest

from playgraph_dagster.purchases.events import LineItem
from tests.support.play_model import DAY, NOW, day, ms, query

_KEYS = {
    "User": ["user_id"],
    "Product": ["product_id"],
    "Category": ["category_id"],
    "Retailer": ["retailer_id"],
    "Community": ["community_id"],
    "Visit": ["user_id", "receipt_id"],
    "ArchivedPurchase": ["user_id", "product_id", "receipt_id"],
}
_TYPES = ["PURCHASED", "IN_CATEGORY", "SHOPS_IN", "SHOPS_AT", "MEMBER_OF"]
_CLOCK_READINGS = ("created_at", "last_updated_at")


def product(number):
    return str(UUID(int=0xFBFF << 112 | number))


def line(receipt, on_day, item=1, user="u1", **rest):
    return LineItem(user, str(receipt), product(item), ms(day(on_day)), **rest)


def bought(lines):
    """Of pairs of a line and its quantity, the lines that count. A return takes nothing back."""
    return [item for item, quantity in lines if quantity is None or quantity > 0]


def stored_purchases(graph):
    """By label or type, then by key. A leftover mark or a duplicate fails."""
    stored = {kind: {} for kind in [*_KEYS, *_TYPES]}
    keys = {}
    for row in query(graph, "MATCH (n) RETURN elementId(n) AS id, labels(n) AS labels, n"):
        if labels := [label for label in row["labels"] if label in _KEYS]:
            assert labels == row["labels"], f"{row} is still marked"
            key = tuple(row["n"].pop(name) for name in _KEYS[labels[0]])
            keys[row["id"]] = key = key if len(key) > 1 else key[0]
            _add(stored[labels[0]], key, row["n"])
    for row in query(
        graph,
        "MATCH (a)-[r]->(b) WHERE type(r) IN $types "
        "RETURN elementId(a) AS a, elementId(b) AS b, type(r) AS type, properties(r) AS r",
        types=_TYPES,
    ):
        _add(stored[row["type"]], (keys[row["a"]], keys[row["b"]]), row["r"])
    return stored


def assert_purchases_are(graph, items, now=NOW, but=()):
    stored, expected = stored_purchases(graph), expected_purchases(items, now)
    for kind in stored.keys() - but:
        for key in stored[kind].keys() | expected[kind].keys():
            found, wanted = stored[kind].get(key), expected[kind].get(key)
            assert found == wanted, f"{kind} {key} is {found}, not {wanted}"


def expected_purchases(items, now=NOW):
    products = {id: _product(id, lines) for id, lines in _by(items, "product_id").items()}
    category_of = {id: _category_id(p["category"]) for id, p in products.items()}
    graph = {kind: {} for kind in [*_KEYS, *_TYPES]}
    graph["Product"] = products
    graph["IN_CATEGORY"] = {pair: {} for pair in category_of.items()}
    for category, count in Counter(category_of.values()).items():
        members = [item for item in items if category_of[item.product_id] == category]
        spellings = [i for i in members if i.category == products[i.product_id]["category"]]
        name = _newest(spellings, "category") or "UNCATEGORIZED"
        graph["Category"][category] = {"name": name, "product_count": count}
    for store, lines in _by([item for item in items if item.store_name], "store_name").items():
        venue_type = _newest(lines, "venue_type") or "Grocery"
        graph["Retailer"][f"RET_{store}"] = {"name": store, "venue_type": venue_type}
    for user, lines in _by(items, "user_id").items():
        graph["User"][user] = {"timezone": "UTC"}
        counts = Counter()
        for id, copies in _by(lines, "product_id").items():
            counts[category_of[id]] += _add_purchases(graph, user, id, copies, now)
        graph["SHOPS_IN"] |= {(user, id): {"purchase_count": n} for id, n in counts.items()}
        for category in sorted(counts, key=lambda id: (-counts[id], id))[:3]:
            _add_member(graph, user, category, _newest(lines, "zip_code") or "")
        for receipt, copies in _by(lines, "receipt_id").items():
            _add_visit(graph, user, receipt, copies)
    return graph


def _add_purchases(graph, user, id, copies, now):
    bought = [(_earliest(lines), receipt) for receipt, lines in _by(copies, "receipt_id").items()]
    bought.sort(key=_rank)
    first, last, times = bought[0][0], bought[-1][0], len(bought)
    interval = (last - first) / DAY / (times - 1) if times > 1 else 0.0
    likelihood = 1 / (1 + max(0, (now - last) / DAY) / (interval + 1)) if times > 1 else 0.0
    graph["PURCHASED"][user, id] = {
        "timestamps": [at for at, _ in bought[-50:]],
        "receipt_ids": [receipt for _, receipt in bought[-50:]],
        "times": times,
        "last": last,
        "avg_interval_days": pytest.approx(interval),
        "repurchase_likelihood": pytest.approx(likelihood, rel=1e-4),
    }
    for at, receipt in bought[:-50]:
        graph["ArchivedPurchase"][user, id, receipt] = {"timestamp": at}
    return times


def _add_member(graph, user, category, zip_code):
    name = graph["Category"][category]["name"]
    community = graph["Community"].setdefault(
        id := f"COMM_{category}_{zip_code}",
        {"name": f"{name} Shoppers - {zip_code}", "primary_category": name, "zip_code": zip_code},
    )
    community["member_count"] = community.get("member_count", 0) + 1
    graph["MEMBER_OF"][user, id] = {}


def _add_visit(graph, user, receipt, copies):
    visit = graph["Visit"][user, receipt] = {"timestamp": (at := _earliest(copies))}
    if store := _newest(copies, "store_name"):
        visit["retailer_id"] = f"RET_{store}"
        shops = graph["SHOPS_AT"].setdefault((user, f"RET_{store}"), {"last_visit": at})
        shops.update(frequency=shops.get("frequency", 0) + 1)
        shops.update(last_visit=max(at, shops["last_visit"]))


def _product(id, lines):
    return {
        "name": _newest(lines, "name") or _newest(lines, "description") or f"Product {id}",
        "brand": _newest(lines, "brand") or "ENRICHMENT_UNAVAILABLE",
        "category": _newest(lines, "category") or "UNCATEGORIZED",
    }


def _category_id(name):
    return "CAT_" + "_".join(re.findall(r"[^\W_]+", name.lower()))


def _by(items, field):
    groups = defaultdict(list)
    for item in items:
        groups[getattr(item, field)].append(item)
    return groups


def _rank(at_and_text):
    return at_and_text[0], at_and_text[1].encode("utf-16-be")


def _newest(items, field):
    given = [(item.at_ms, getattr(item, field)) for item in items if getattr(item, field)]
    return max(given, key=_rank)[1] if given else None


def _earliest(items):
    return datetime.fromtimestamp(min(item.at_ms for item in items) / 1000, UTC)


def _add(things, key, properties):
    assert key not in things, f"{key} is duplicated"
    things[key] = {k: v for k, v in properties.items() if k[0] != "_" and k not in _CLOCK_READINGS}
