"""The demo's chapter on purchases: what do the players of one game buy?"""

from typing import TYPE_CHECKING

from playgraph_dagster.cli import demo_play
from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.clock import utc_now

if TYPE_CHECKING:
    from playgraph_dagster.graph.client import Graph
    from playgraph_dagster.local.stack import LocalStack
    from playgraph_dagster.local.totals import Total

APP_ID, APP_NAME = "com.example.solitaire", "Solitaire Safari"
SHOPPERS = 2 * demo_play.PLAYERS


def chapter(stack: "LocalStack", graph: "Graph") -> list["Total"]:
    from playgraph_dagster.graph.reading import ReadOptions
    from playgraph_dagster.insights.reads import also_buy
    from playgraph_dagster.local import shopping, traffic
    from playgraph_dagster.local.totals import Total
    from playgraph_dagster.purchases import writer

    now, (favourite, _) = utc_now(), shopping.FAVOURITE
    played = traffic.generate(demo_play.SEED, now, demo_play.PLAYERS).edges
    fans = {user_id for user_id, app_id in played if app_id == APP_ID}
    shoppers = [f"{traffic.USER_PREFIX}{number:03}" for number in range(1, SHOPPERS + 1)]
    items = shopping.generate(demo_play.SEED, now, shoppers, fans)
    say(
        f"\nWriting {len(items):,} receipt lines of {SHOPPERS} shoppers, half of whom play. "
        f"Planted in them: players of {APP_NAME} favour one product."
    )
    writer.prepare(graph)
    written = writer.write(graph, items, now).outcomes.written

    rows = also_buy(graph, APP_NAME, ReadOptions(limit=3), kinds=["product"]).rows
    print()
    print_rows(
        [
            {
                "product": row.name,
                "players": f"{row.support} of {row.players}",
                "other shoppers": f"{row.other_support} of {row.other_shoppers}",
                "lift": row.lift,
            }
            for row in rows
        ],
        title=f"What players of {APP_NAME} also buy",
    )
    say(f"The planted product is {favourite}. A lift near 1 is chance.", "dim")
    say(f'On your own graph: playgraph query also-buy --game "{APP_NAME}"', "dim")

    buyers = {item.user_id for item in items if item.name == favourite}
    rank, support = next(
        ((rank, row.support) for rank, row in enumerate(rows, 1) if row.name == favourite), (0, 0)
    )
    return [
        Total("receipt lines written", len(items), written),
        Total("rank of the planted product", 1, rank),
        Total("players who bought it", len(buyers & fans), support),
    ]
