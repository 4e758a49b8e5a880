"""Asks the product and retailer services. What they do not tell stays on its fallback."""

import math
import re
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta

from more_itertools import chunked

from playgraph_dagster.errors import OutageError
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.ingestion.fields import FieldError, is_null, parse_text
from playgraph_dagster.purchases.events import LineItem, ProductDetails
from playgraph_dagster.purchases.feeds.settings import ServiceKind, ServiceSettings
from playgraph_dagster.purchases.ids import to_uuid
from playgraph_dagster.purchases.upkeep import fallbacks
from playgraph_dagster.sources.json_service import JsonService, RefusedError

PRODUCTS_PER_CALL = 1000
# For a run that holds up a feed. Past it, slow services leave fallbacks for the repair.
BUDGET_SECONDS = 180
RETAILER_CACHE = timedelta(minutes=30)

_CONCURRENT_LOOKUPS = 8
_VENUE_TYPES = {
    "Drugstore": "drug|pharmac",
    "Warehouse": "warehouse|club|wholesale",
    "Convenience": "convenience|gas",
    "Big Box": "big.?box|mass|supercenter",
    "Grocery": "grocer|supermarket",
}


class Enricher:
    """For one run. A service that is down is not asked again in it, and is named in `problems`."""

    def __init__(
        self,
        graph: Graph,
        settings: ServiceSettings,
        now: datetime,
        budget_seconds: float = math.inf,
    ) -> None:
        self._graph, self._settings, self._now = graph, settings, now
        self._deadline = time.monotonic() + budget_seconds
        self.problems: dict[str, str] = {}

    def enrich(self, items: Sequence[LineItem]) -> None:
        products = self.products({item.product_id for item in items})
        venue_types = self.venue_types({item.store_name for item in items if item.store_name})
        for item in items:
            if known := products.get(item.product_id):
                item.name, item.brand, item.category = known.name, known.brand, known.category
            item.venue_type = venue_types.get(item.store_name or "")

    def repair(self) -> dict[str, int]:
        """Ask again about everything that is still on a fallback."""
        graph, products, retailers = self._graph, 0, 0
        for ids in self._while_up("product", fallbacks.products_on_fallbacks(graph)):
            products += fallbacks.repair_products(graph, self.products(ids), self._now)
        for names in self._while_up("retailer", fallbacks.retailers_on_fallbacks(graph)):
            retailers += fallbacks.repair_retailers(graph, self.venue_types(names))
        return {"products_repaired": products, "retailers_repaired": retailers}

    def products(self, product_ids: Collection[str]) -> dict[str, ProductDetails]:
        found: dict[str, ProductDetails] = {}
        if not product_ids or not self._is_up("product"):
            return found
        with self._settings.service("product") as service:
            for ids in self._while_up("product", chunked(sorted(product_ids), PRODUCTS_PER_CALL)):
                try:
                    products = ask_products(service, ids)
                except (OutageError, RefusedError) as error:
                    self.problems["product"] = str(error)
                    continue
                for product in products:
                    if product_id := to_uuid(str(product.get("id"))):
                        found[product_id] = ProductDetails(
                            _text(product.get("name")) or _text(product.get("description")),
                            _text(product.get("brand")),
                            _text(product.get("category")),
                        )
        return {id: found[id] for id in product_ids if id in found}

    def venue_types(self, store_names: Collection[str]) -> dict[str, str]:
        """The cache is in the graph, because each run is a new process."""
        if not store_names or not self._is_up("retailer"):
            return {}
        cached = self._graph.read(
            "purchases/cached_venues", names=list(store_names), since=self._now - RETAILER_CACHE
        )
        missing = sorted(set(store_names) - {row["name"] for row in cached})
        with (
            self._settings.service("retailer") as service,
            ThreadPoolExecutor(_CONCURRENT_LOOKUPS) as pool,
        ):
            answers = [a for a in pool.map(lambda name: self._look_up(service, name), missing) if a]
        if answers:
            self._graph.write("purchases/cache_venues", venues=answers, now=self._now)
        return {row["name"]: row["venue_type"] for row in cached + answers if row["venue_type"]}

    def _look_up(self, service: JsonService, name: str) -> Row | None:
        if not self._is_up("retailer"):
            return None
        try:
            store_type = ask_store_type(service, name)
        except RefusedError:
            store_type = ""
        except OutageError as error:
            self.problems["retailer"] = str(error)
            return None
        matches = (
            kind for kind, words in _VENUE_TYPES.items() if re.search(words, store_type, re.I)
        )
        return {"name": name, "venue_type": next(matches, None)}

    def _while_up(self, kind: ServiceKind, pages: Iterator[list[str]]) -> Iterator[list[str]]:
        while self._is_up(kind) and (page := next(pages, None)):
            yield page

    def _is_up(self, kind: ServiceKind) -> bool:
        if not self._settings.url_of(kind):
            return False
        if time.monotonic() > self._deadline:
            self.problems.setdefault(kind, f"The run had no time left for the {kind} service.")
        return kind not in self.problems


def ask_products(service: JsonService, ids: list[str]) -> list[Row]:
    """Protobuf's JSON says `{}` for nothing. Believing it loses nothing: the repair asks again."""
    answer = service.post({"ids": ids})
    return service.objects(answer, "products") if answer else []


def ask_store_type(service: JsonService, name: str) -> str:
    answer = service.get(store_name=name)
    return str(service.field(answer, "rewards_store_type")) if answer else ""


def _text(value: object) -> str | None:
    with suppress(FieldError):
        return None if is_null(value) else parse_text(value)
    return None
