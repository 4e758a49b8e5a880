"""Checks the purchase data, a page at a time, while others write to it."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from playgraph_dagster.checks.check import OFFENDERS_SHOWN, Check, Inspection
from playgraph_dagster.checks.passes import FullPass, Walk
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.purchases import pages
from playgraph_dagster.purchases.checks import nodes, rules
from playgraph_dagster.purchases.ids import to_uuid
from playgraph_dagster.purchases.pages import size_of
from playgraph_dagster.purchases.settings import PurchaseSettings

_RECOUNT_GRACE = timedelta(minutes=15)
_CHANGES = {"shoppers": (Changed.SHOPPERS, Changed.WHOLE_SHOPPERS), "products": (Changed.PRODUCTS,)}


def check_graph(
    graph: Graph, settings: PurchaseSettings, now: datetime, reading: FullPass | None = None
) -> list[Check]:
    """All of `CHECKS`. They only warn until purchases are handed over."""
    inspection = Inspection(
        check if settings.owns_purchases else replace(check, warns_only=True)
        for check in rules.CHECKS.values()
    )
    counts = size_of(graph) | graph.read("purchases/checks/users")[0]
    # Only our own writers take the lock, and they leave visits behind.
    locks = counts["visits"] > 0
    walks = []
    for kind in nodes.KEYS:
        inspect = partial(nodes.inspect, graph, kind, now=now, inspection=inspection, locks=locks)
        on_change = dict.fromkeys(_CHANGES.get(kind, ()), inspect)
        statement = f"purchases/pages/{kind}"
        walks.append(Walk(kind, statement, nodes.IDS_PER_PAGE, counts[kind], inspect, on_change))
    (reading or FullPass()).read(graph, walks, inspection)
    duplicates = schema.find_duplicates(graph, schema.plan(graph, PURCHASES))
    inspection.blame(rules.NO_DUPLICATES, *duplicates)
    for page in pages.old_products(graph):
        old_ids = ({"product_id": row["id"], "uuid": to_uuid(row["id"])} for row in page)
        inspection.blame(rules.PRODUCT_IDS, *old_ids)
    (waiting,) = graph.read(
        "purchases/checks/waiting", since=now - _RECOUNT_GRACE, limit=OFFENDERS_SHOWN
    )
    inspection.blame(rules.UP_TO_DATE, *waiting["offenders"], count=waiting["offender_count"])
    return inspection.results()
