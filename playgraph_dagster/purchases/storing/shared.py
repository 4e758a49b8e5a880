"""A batch's changes to the nodes that all shoppers share. Only some of them need the lock."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph, Row, Transaction
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.ids import retailer_id
from playgraph_dagster.purchases.locks import lock_shared
from playgraph_dagster.purchases.storing import catalogue, retailers
from playgraph_dagster.purchases.storing.claims import Claim, stronger
from playgraph_dagster.purchases.storing.descriptions import Description

_WORDS = ("name", "_name_rank", "brand", "category")
_TIMES = ("_name_at_ms", "_brand_at_ms", "_category_at_ms")


@dataclass
class SharedClaims:
    products: dict[str, Description]
    venues: dict[str, Claim]
    """By store name."""

    @classmethod
    def of(cls, items: Sequence[LineItem]) -> Self:
        return cls(catalogue.claims_of(items), retailers.claims_of(items))

    def __bool__(self) -> bool:
        return bool(self.products or self.venues)

    def store(self, transaction: Transaction, now: datetime) -> None:
        if self:
            lock_shared(transaction)
            catalogue.describe(transaction, self.products, now)
            retailers.describe(transaction, self.venues)

    def without_repeats(self, graph: Graph) -> Self:
        """Drop the claims that change nothing, and store those that change nothing but a time.

        A stored claim only ever gets stronger, so one that loses against it now has lost for good.
        """
        stores = {retailer_id(name): name for name in self.venues}
        (stored,) = graph.read(
            "purchases/read_descriptions", product_ids=list(self.products), retailer_ids=[*stores]
        )
        products = sorted(filter(None, (self._product(*row) for row in stored["products"])))
        venues = sorted(filter(None, (self._venue(stores[r[0]], *r) for r in stored["retailers"])))
        if products or venues:
            keys = json.dumps({Changed.PRODUCTS: [product[0] for product in products]})
            (dated,) = graph.write_briefly(
                "purchases/date_descriptions", products=products, retailers=venues, keys=keys
            )
            for id in dated["product_ids"]:
                self.products.pop(id, None)
            for id in dated["retailer_ids"]:
                self.venues.pop(stores[id], None)
        return self

    def _product(self, node: Row, categories: list[list[str]]) -> tuple[str, object, object] | None:
        """What `purchases/date_descriptions` is to do for it."""
        id = node["product_id"]
        if id not in self.products:
            return None
        best = Description.stored(id, node).merged(self.products[id]).properties()
        changes = {key for key, value in best.items() if node[key] != value}
        if [linked for linked, _ in categories] != [best["_category_id"]] or changes - {*_TIMES}:
            return None
        if changes:
            return id, [best[key] for key in _WORDS], [best[key] for key in _TIMES]
        del self.products[id]
        return None

    def _venue(
        self, name: str, id: str, venue_type: str | None, at_ms: int | None
    ) -> tuple[str, str, int] | None:
        if name not in self.venues:
            return None
        held = retailers.stored_venue(venue_type, at_ms)
        best = stronger(held, self.venues[name])
        if best == held:
            del self.venues[name]
        elif (best.rank, best.value) == (held.rank, held.value):
            return id, best.value, best.at_ms
        return None
