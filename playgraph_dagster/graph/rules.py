"""The constraints and indexes that the writers rely on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """Created by `cypher/schema/create/<name>.cypher`, under the name `playgraph_<name>`."""

    name: str
    label: str
    properties: tuple[str, ...]
    is_unique: bool = True
    is_shared: bool = False
    """Others may have written this label, so `duplicates/` and `restore/` have a statement too."""

    def __str__(self) -> str:
        kind = "uniqueness constraint" if self.is_unique else "index"
        return f"{kind} on {self.label}({', '.join(self.properties)})"


BOOKKEEPING = (Rule("meta_name", "PlayGraphMeta", ("name",)),)

COMMON = (
    *BOOKKEEPING,
    Rule("user_id", "User", ("user_id",), is_shared=True),
)

ANNOTATIONS = Rule("play_annotation", "PlayAnnotation", ("user_id", "app_id"), is_unique=False)

PLAY = (
    *COMMON,
    Rule("game_id", "Game", ("app_id",), is_shared=True),
    Rule("archived_milestone", "ArchivedMilestone", ("user_id", "app_id", "transaction_id")),
    Rule("plays_expiry", "PLAYS", ("status", "expires_at"), is_unique=False),
    Rule("plays_stale", "PLAYS", ("_stale_since",), is_unique=False),
    ANNOTATIONS,
)

AFFINITY = (
    *BOOKKEEPING,
    Rule("affinity", "Affinity", ("key", "rank"), is_unique=False),
    Rule("affinity_by_id", "Affinity", ("_by_id",), is_unique=False),
    Rule("affinity_by_name", "Affinity", ("_by_name",), is_unique=False),
)

PURCHASES = (
    *COMMON,
    Rule("product_id", "Product", ("product_id",), is_shared=True),
    Rule("category_id", "Category", ("category_id",), is_shared=True),
    Rule("retailer_id", "Retailer", ("retailer_id",), is_shared=True),
    Rule("community_id", "Community", ("community_id",), is_shared=True),
    Rule("archived_purchase", "ArchivedPurchase", ("user_id", "product_id", "receipt_id")),
    Rule("visit", "Visit", ("user_id", "receipt_id")),
    Rule("purchased_last", "PURCHASED", ("last",), is_unique=False),
)
