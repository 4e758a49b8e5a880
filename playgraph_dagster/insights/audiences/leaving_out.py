"""What an audience leaves out: the users who have opted out, and the excluded products."""

from collections.abc import Sequence

from playgraph_dagster.insights.exclusions import Exclusions, is_no_category
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.tables import columns

CATEGORIES, PRODUCTS = "excluded_categories", "excluded_products"


def remove_opt_outs(database: Database, ids: Sequence[str]) -> dict[str, int]:
    """From the table `audience`. Counts who was `excluded`, and the ids that are `unmatched`."""
    try:
        database.create("opted_out", columns("listed"), ((id,) for id in ids))
        database.run("insights/opt_outs")
        (counts,) = database.rows("insights/opt_out_counts")
        database.run("insights/leave_out")
    finally:
        database.run("insights/forget_opt_outs")
    return counts


def excluded_ids(database: Database, entries: Sequence[str] | None) -> dict[str, list[str]]:
    """Those of the excluded categories, and of the products that their names exclude."""
    rule, categories = Exclusions(entries), list(database.tuples("insights/categories"))
    names = [name for name, _ in categories]
    products = database.tuples(
        "insights/product_names", categories=[*filter(is_no_category, names)]
    )
    excluded = {
        CATEGORIES: sorted({id for name, id in categories if rule.covers(name)}),
        PRODUCTS: [id for id, category, name in products if rule.covers(category, name)],
    }
    if len(database.connection.table("products")):
        rule.require_met(names)
    return excluded
