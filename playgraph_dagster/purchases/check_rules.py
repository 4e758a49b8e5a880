"""The purchase checks by name, each with what must hold."""

EDGES = "purchase_edges"
PURCHASE_COUNTS = "purchase_counts"
VISIT_COUNTS = "visit_counts"
MEMBERSHIPS = "memberships"
LINKS = "category_links"
PRODUCT_COUNTS = "product_counts"
MEMBER_COUNTS = "member_counts"
NO_DUPLICATES = "no_duplicates"
PRODUCT_IDS = "product_ids"
UP_TO_DATE = "up_to_date"

RULES = {
    EDGES: "A user and product have one PURCHASED edge, with at most 50 receipts in order, "
    "whose aggregates agree with its arrays and archive.",
    PURCHASE_COUNTS: "purchase_count is the user's purchases of the category's current products.",
    VISIT_COUNTS: "frequency counts each of the user's visits to the retailer once.",
    MEMBERSHIPS: "A user's communities are their top three categories with their newest zip.",
    LINKS: "A product is linked to its own category and to no other.",
    PRODUCT_COUNTS: "product_count is the number of the category's products.",
    MEMBER_COUNTS: "member_count is the number of the community's members, and none is empty.",
    NO_DUPLICATES: "No two users, products, categories, retailers or communities share an id.",
    PRODUCT_IDS: "Every product id is a UUID. `playgraph purchases migrate-ids` converts the rest.",
    UP_TO_DATE: "No user or product is left waiting for a recount. The next write does it.",
}

# Work that is still to be done, as opposed to corruption.
ADVISORY = frozenset({PRODUCT_IDS, UP_TO_DATE})
