"""The purchase checks by name, each with what must hold and its cure."""

from functools import partial

from playgraph_dagster.checks.check import Check, by_name
from playgraph_dagster.checks.repairs import REPAIR, counter_cure

EDGES = "purchase_edges"
PURCHASE_COUNTS = "purchase_counts"
VISIT_COUNTS = "visit_counts"
MEMBERSHIPS = "memberships"
LINKS = "category_links"
PRODUCT_COUNTS = "product_counts"
MEMBER_COUNTS = "member_counts"
NAMES = "derived_names"
NO_DUPLICATES = "no_duplicates"
PRODUCT_IDS = "product_ids"
UP_TO_DATE = "up_to_date"

LOAD_AGAIN = (
    "list the users in a file and run `playgraph purchases enqueue users.txt`, or run "
    "`playgraph purchases ingest FILE` on their purchases, or `playgraph records restore` if the "
    "last snapshot has them"
)

_damage = partial(Check, cure=REPAIR, blocks=True)
_counter = partial(_damage, cure=counter_cure(LOAD_AGAIN))

CHECKS = by_name(
    _counter(
        EDGES,
        "A user and product have one PURCHASED edge, with at most 50 receipts in order, "
        "whose aggregates agree with its arrays and archive.",
    ),
    _counter(
        PURCHASE_COUNTS,
        "purchase_count is the user's purchases of the category's current products.",
    ),
    _counter(
        VISIT_COUNTS, "frequency and last_visit follow from the user's visits to the retailer."
    ),
    _damage(
        MEMBERSHIPS, "A user's communities are their top three categories with their newest zip."
    ),
    _damage(LINKS, "A product is linked to its own category and to no other."),
    _damage(PRODUCT_COUNTS, "product_count is the number of the category's products."),
    _damage(
        MEMBER_COUNTS, "member_count is the number of the community's members, and none is empty."
    ),
    _damage(NAMES, "A category is named by its newest product, and a community by its category."),
    Check(
        NO_DUPLICATES,
        "No two users, products, categories, retailers or communities share an id.",
        "Run `playgraph purchases merge-duplicates`, then `playgraph repair`.",
        blocks=True,
    ),
    # Work that is still to be done, as opposed to corruption.
    Check(
        PRODUCT_IDS,
        "Every product id is a UUID.",
        "Run `playgraph purchases migrate-ids`.",
        warns_only=True,
    ),
    Check(
        UP_TO_DATE,
        "No user or product is left waiting for a recount.",
        "Run `playgraph repair`, or launch purchase_heal_job.",
        warns_only=True,
    ),
    again="To check again, run `playgraph check --only purchases` or materialize purchase_graph.",
)
