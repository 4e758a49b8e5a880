"""Writes purchases as the service before us does, known issues and all."""

import base64
import re
from collections import defaultdict
from dataclasses import replace
from uuid import UUID

from playgraph_dagster.clock import from_ms
from playgraph_dagster.purchases.ids import to_uuid
from tests.support.play_model import query

_WRITE = """
UNWIND $receipts AS receipt
CALL (receipt) {
  MERGE (u:User {user_id: receipt.user})
  ON CREATE SET u.created_at = datetime(), u.timezone = 'UTC'
  ON MATCH SET u.last_updated_at = datetime()
  FOREACH (store IN receipt.stores |
    MERGE (t:Retailer {retailer_id: 'RET_' + store})
    ON CREATE SET t.name = store, t.venue_type = 'Grocery'
    MERGE (u)-[s:SHOPS_AT]->(t)
    SET s.frequency = coalesce(s.frequency, 0) + 1,
        s.last_visit = CASE WHEN s.last_visit > receipt.at THEN s.last_visit ELSE receipt.at END)
  FOREACH (line IN receipt.lines |
    MERGE (p:Product {product_id: line.id})
    ON CREATE SET p.created_at = datetime()
    SET p.name = line.name, p.brand = line.brand, p.category = line.category
    MERGE (u)-[r:PURCHASED]->(p)
    SET r.timestamps = coalesce(r.timestamps, []) + receipt.at,
        r.receipt_ids = coalesce(r.receipt_ids, []) + receipt.id,
        r.times = coalesce(r.times, 0) + 1,
        r.last = CASE WHEN r.last > receipt.at THEN r.last ELSE receipt.at END,
        r.avg_interval_days = 1.0, r.repurchase_likelihood = 0.5
    MERGE (c:Category {category_id: line.category_id})
    ON CREATE SET c.name = line.category, c.product_count = 0
    FOREACH (_ IN CASE WHEN line.category_id = 'CAT_' + line.category THEN [1] END |
      MERGE (p)-[:IN_CATEGORY]->(c))
    MERGE (u)-[i:SHOPS_IN]->(c)
    SET i.purchase_count = coalesce(i.purchase_count, 0) + 1
    MERGE (m:Community {community_id: 'COMM_' + line.category_id + '_' + receipt.zip})
    ON CREATE SET m.name = line.category + ' Shoppers - ' + receipt.zip,
                  m.primary_category = line.category, m.zip_code = receipt.zip
    SET m.member_count = coalesce(m.member_count, 0) + 1
    MERGE (u)-[:MEMBER_OF]->(m))
}
"""


def of_bytes(uuid):
    return base64.b64encode(UUID(uuid).bytes).decode()


def of_text(uuid):
    return base64.b64encode(uuid.encode()).decode()


def encoded(items, form=of_bytes):
    return [replace(item, product_id=form(item.product_id)) for item in items]


def write_the_old_way(graph, items):
    receipts = defaultdict(list)
    for item in items:
        receipts[item.user_id, item.receipt_id].append(item)
    query(graph, _WRITE, receipts=[_receipt(lines) for lines in receipts.values()])


def _receipt(lines):
    first = lines[0]
    return {
        "user": first.user_id,
        "id": first.receipt_id,
        "at": from_ms(first.at_ms),
        "stores": [first.store_name] if first.store_name else [],
        "zip": first.zip_code or "",
        "lines": [_line(item) for item in lines],
    }


def _line(item):
    category = item.category or "UNCATEGORIZED"
    return {
        "id": item.product_id,
        "name": item.name or item.description or f"Product {item.product_id}",
        "brand": item.brand or "ENRICHMENT_UNAVAILABLE",
        "category": category,
        "category_id": "CAT_" + re.sub("[^a-z0-9]+", "_", category.lower()).strip("_"),
    }


def stored_forms(product_id):
    """The ids under which an unmigrated graph may hold this product, the UUID first."""
    uuid = to_uuid(product_id)
    if uuid is None:
        return [product_id]
    forms = [uuid, uuid.upper()]
    for raw in (UUID(uuid).bytes, uuid.encode(), uuid.upper().encode()):
        standard = base64.b64encode(raw).decode()
        for encoded in (standard, standard.translate(str.maketrans("+/", "-_"))):
            forms += [encoded, encoded.rstrip("=")]
    return list(dict.fromkeys([*forms, product_id]))
