"""What line items, repairs and stored nodes say of one product. No database is involved."""

from typing import NamedTuple, Self

from playgraph_dagster.graph.client import Row
from playgraph_dagster.purchases.ids import category_id, to_uuid
from playgraph_dagster.purchases.storing.claims import (
    FALLBACK,
    FROM_RECEIPT,
    INHERITED_MS,
    REAL,
    Claim,
    fallback,
    stronger,
)

UNKNOWN_BRAND = "ENRICHMENT_UNAVAILABLE"
UNCATEGORIZED = "UNCATEGORIZED"
UNCATEGORIZED_ID = category_id(UNCATEGORIZED)

_NAME_PREFIX = "Product "
_NO_BRAND, _NO_CATEGORY = fallback(UNKNOWN_BRAND), fallback(UNCATEGORIZED)


class Description(NamedTuple):
    name: Claim
    brand: Claim
    category: Claim

    @classmethod
    def of(
        cls,
        product_id: str,
        at_ms: int = INHERITED_MS,
        name: str | None = None,
        brand: str | None = None,
        category: str | None = None,
        on_receipt: str | None = None,
    ) -> Self:
        """An export of an old graph holds fallbacks as text. They still count as fallbacks."""
        if name and not _is_placeholder(name, product_id):
            named = Claim(REAL, at_ms, name)
        elif on_receipt:
            named = Claim(FROM_RECEIPT, at_ms, on_receipt)
        else:
            named = fallback(_NAME_PREFIX + product_id)
        return cls(
            named,
            Claim(REAL, at_ms, brand) if brand and brand != UNKNOWN_BRAND else _NO_BRAND,
            Claim(REAL, at_ms, category)
            if category and category_id(category) != UNCATEGORIZED_ID
            else _NO_CATEGORY,
        )

    @classmethod
    def stored(cls, product_id: str, node: Row, undated_ms: int = INHERITED_MS) -> Self:
        """From a Product's properties, whoever wrote them."""
        claims = cls.of(product_id, undated_ms, *(node.get(field) for field in cls._fields))
        name, brand, category = (
            claim if claim.rank == FALLBACK or at_ms is None else claim._replace(at_ms=at_ms)
            for claim, at_ms in zip(
                claims, (node.get(f"_{field}_at_ms") for field in cls._fields), strict=True
            )
        )
        if name.rank != FALLBACK:
            # With neither brand nor category, another writer's name came from a receipt.
            guess = FROM_RECEIPT if brand.rank == category.rank == FALLBACK else REAL
            name = name._replace(rank=node.get("_name_rank") or guess)
        return cls(name, brand, category)

    def merged(self, other: "Description") -> "Description":
        return Description(*map(stronger, self, other))

    def properties(self) -> Row:
        return {
            "name": self.name.value,
            "brand": self.brand.value,
            "category": self.category.value,
            "_name_rank": self.name.rank,
            "_name_at_ms": self.name.at_ms,
            "_brand_at_ms": self.brand.at_ms,
            "_category_at_ms": self.category.at_ms,
            "_category_id": category_id(self.category.value),
        }


def _is_placeholder(name: str, product_id: str) -> bool:
    rest = name.removeprefix(_NAME_PREFIX)
    return rest != name and product_id in (rest, to_uuid(rest))
