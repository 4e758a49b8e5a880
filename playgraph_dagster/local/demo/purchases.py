"""The demo's chapter on purchases: what do the players of one game buy?"""

from pathlib import Path

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.insights.reads import affinity
from playgraph_dagster.local import shopping, traffic
from playgraph_dagster.local.demo.play import PLAYERS, SEED
from playgraph_dagster.local.demo.totals import Total
from playgraph_dagster.local.doors import Screen
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings

APP_ID, APP_NAME = shopping.FANS_APP_ID, shopping.FANS_APP_NAME
SHOPPERS = 5 * PLAYERS


def chapter(graph: Graph, screen: Screen, home: Path) -> list[Total]:
    now, (favourite, _) = utc_now(), shopping.FAVOURITE
    played = traffic.generate(SEED, now, PLAYERS).edges
    fans = {user_id for user_id, app_id in played if app_id == APP_ID}
    shoppers = [traffic.user_id_of(number) for number in range(1, SHOPPERS + 1)]
    items = shopping.generate(SEED, now, shoppers, fans)
    screen.say(
        f"\nWriting {len(items):,} receipt lines of {SHOPPERS} shoppers, a fifth of whom play. "
        f"Planted in them: players of {APP_NAME} favour one product."
    )
    schema.ensure(graph, PURCHASES)
    written = writer.write(graph, items, now).outcomes.written

    screen.say("Taking a snapshot, and building the daily records from it")
    _build_records(graph, home)
    rows = affinity(graph, APP_NAME, ReadOptions(), kinds=["product"]).rows
    screen.show(
        f"What players of {APP_NAME} buy more than comparable shoppers",
        [
            {
                "product": row.name,
                "players": f"{row.player_buyers} of {row.players}",
                "other shoppers": f"{row.other_buyers} of {row.other_shoppers}",
                "lift": f"{row.lift:.1f}, from {row.lift_at_least:.1f} to {row.lift_at_most:.1f}",
                "q_value": row.q_value,
            }
            for row in rows
        ],
        f"The planted product is {favourite}. What could be chance is not listed.\n"
        f'On your own graph: playgraph query affinity --game "{APP_NAME}"',
    )
    buyers = {item.user_id for item in items if item.name == favourite}
    planted = [row.player_buyers for row in rows if row.name == favourite]
    return [
        Total("receipt lines written", len(items), written),
        Total("products that stand out", 1, len(rows)),
        Total("players who bought the planted one", len(buyers & fans), sum(planted)),
    ]


def _build_records(graph: Graph, home: Path) -> None:
    from playgraph_dagster.records.build import build_records, take_snapshot
    from playgraph_dagster.snapshots.taking import SnapshotOptions

    outputs, settings = open_records(str(home / "records")), RecordsSettings.model_construct()
    purchases = PurchaseSettings.model_construct()
    snapshot, _ = take_snapshot(graph, outputs, utc_now(), settings, SnapshotOptions(purchases))
    build_records(outputs, snapshot, settings, False, lambda _: None, graph)
