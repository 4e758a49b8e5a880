"""How honest affinity is, and what a large build, a large audience and a read take."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from benchmarks import reads
from benchmarks.process_use import timed
from playgraph_dagster.cli.output import print_rows
from playgraph_dagster.graph import rules, schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.insights.affinity import storing
from playgraph_dagster.insights.reads import games_favouring
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import idle_stack
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.settings import Neo4jSettings
from playgraph_dagster.snapshots import saving
from playgraph_dagster.snapshots.database import open_database
from playgraph_dagster.snapshots.marker import Progress, TableParts
from playgraph_dagster.snapshots.parts import PartWriter
from playgraph_dagster.snapshots.views import Views
from tests.support import shoppers
from tests.support.played import NOW
from tests.support.shoppers import Baskets, findings_by_game

_STAGE = """
import sys
from playgraph_dagster.records import build, layout, settings
from playgraph_dagster.snapshots import shelf
outputs = layout.open_records(sys.argv[1])
(snapshot,) = shelf.read(outputs).readable
with build.open_build(outputs, snapshot, settings.RecordsSettings()) as built:
    assert built.stage("affinity").check.passed
    print(built.bundle("affinity").first_file().decode())
"""
_CATALOGUE = """
UNWIND range(1, 100000) AS n
CREATE (:Product {product_id: 'product ' + n, name: 'The product ' + n, brand: 'Brand ' + n % 5000})
"""


def honesty(games: int) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for count, size, players in ((2_300, 100, 300), (100_000, 20, 10_000)):
        dice = np.random.default_rng(count)
        baskets = Baskets.skewed(dice, count, 38_000, size)
        for choose in (shoppers.at_random, shoppers.heavy, shoppers.heaviest):
            with open_database(512) as database:
                chosen = {f"g{n}": choose(dice, baskets, players) for n in range(games)}
                found = sum(map(bool, findings_by_game(database, baskets, chosen).values()))
            case = {"shoppers": count, "players": players, "chosen": choose.__name__}
            rows.append(case | {"games": games, "with_a_finding": found})
    for players in (100, 200, 300):
        baskets = Baskets.skewed(dice, 2_000 + players, 38_000, 100)
        planted = {f"g{n}": shoppers.with_a_favourite(dice, baskets, players) for n in range(games)}
        with open_database(512) as database:
            by_game = findings_by_game(database, baskets, {g: p for g, (p, _) in planted.items()})
        hits = sum(id in [r["product_id"] for r in by_game[g]] for g, (_, id) in planted.items())
        case = {"shoppers": 2_000 + players, "players": players, "chosen": "with_a_favourite"}
        rows.append(case | {"games": games, "with_a_finding": hits})
    return rows


def save_snapshot(folder: str, users: int, games: int) -> None:
    """A user has about ten purchases and two games, and game k has 1/k of the first's players."""
    dice = np.random.default_rng(0)
    baskets = Baskets.skewed(dice, users, 100_000, 6)
    shares = 1 / np.arange(1, games + 1)
    sizes = (2 * users * shares / shares.sum()).astype(int)
    players = {f"g{n}": dice.choice(users, size, replace=False) for n, size in enumerate(sizes)}
    players["everybody"] = np.arange(users)
    baskets.plant(players["g7"][::10])
    outputs, tables = open_records(folder), {}
    for table, rows in shoppers.arrow_tables(baskets, players):
        writer = PartWriter(outputs, table.name)
        for batch in rows.to_batches(50_000):
            writer.add(pa.table(batch))
        tables[table.name] = TableParts(parts=writer.finish())
    with open_database(512) as database:
        saving.complete(Views(database, outputs), tables, NOW, Progress(), documented_tables=False)
    print(f"{len(baskets.shopper):,} purchases of {users:,} users, and {len(players)} games")


def time_the_reverse_question(graph: Graph, games: int) -> None:
    """Item k is favoured by about 1/k as many games as the first. Two builds are in the graph."""
    dice, shares = np.random.default_rng(0), 1 / np.arange(1, 2_001)
    counts = ("q_value", "player_buyers", "expected_player_buyers", "other_buyers")
    figures = dict.fromkeys(("lift_at_least", "lift_at_most", *counts), 1)

    def game(number: int) -> dict[str, object]:
        items = dice.choice(2_000, reads.FINDINGS_PER_GAME // 2, False, shares / shares.sum())
        findings = [
            {"kind": kind, f"{kind}_id": f"{kind} {n}", "name": f"The {kind} {n}", **figures}
            | {"lift": 1 + dice.random()}
            for kind in ("brand", "product")
            for n in items
        ]
        shoppers = {"players": 1, "other_shoppers": 1}
        return {"app_id": f"g{number}", "app_name": "Game", **shoppers, "findings": findings}

    schema.ensure(graph, rules.PURCHASES)
    graph.driver.execute_query(_CATALOGUE)
    for _ in range(2):
        storing.store(graph, NOW, map(game, range(games)))
    for case, kind, items, answer_has in (
        ("a brand", "brand", [f"Brand {n}" for n in range(0, 2_000, 4)], "rows"),
        ("by name", "product", [f"the product {n}" for n in range(500)], "rows"),
        ("100 rows", "brand", [f"Brand {n % 20}" for n in range(500)], "is_cut"),
        (
            "no finding",
            "brand",
            [f"Brand {n}" for n in range(2_000, 5_000, 30)],
            "note",
        ),
        ("unknown", "product", [f"Prodcut {n}" for n in range(10)], "unknown"),
    ):
        calls = [partial(reads.ask, games_favouring, graph, kind, it) for it in items]
        assert getattr(calls[0](), answer_has), case
        print(case, end=" ")
        reads.report(games_favouring, warm_up=calls, timed=calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--trials", type=int, default=100, help="Games for each row on honesty.")
    parser.add_argument("--only-read", action="store_true", help="Time the reverse question alone.")
    sizes = parser.parse_args()
    if not sizes.only_read:
        print_rows(honesty(sizes.trials))
    with isolated(), idle_stack(LocalSettings()) as stack:
        (server := stack["neo4j"]).start()
        try:
            os.environ.update(server.environment())  # An audience asks the graph who is erased.
            if not sizes.only_read:
                time_the_build(sizes)
            with Graph(Neo4jSettings.load()) as graph:
                time_the_reverse_question(graph, sizes.games)
        finally:
            server.stop()


def time_the_build(sizes: argparse.Namespace) -> None:
    with TemporaryDirectory() as folder:
        os.environ.update(PLAYGRAPH_HOME=folder, PLAYGRAPH_RECORDS_OUT=folder)
        os.environ["PLAYGRAPH_STAGING_URL"] = f"{folder}/staging"
        # In a process of its own, which gives its memory back.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(save_snapshot, folder, sizes.users, sizes.games - 1).result()
        built, overview = timed("the affinity step", "-c", _STAGE, folder)
        rows = [built]
        found = {game["app_id"]: game["finding_count"] for game in overview["games"]}
        assert (overview["shoppers"], found["g7"] > 0) == (sizes.users, True)
        with_findings = sum(map(bool, found.values()))
        print(f"Items: {overview['items_tested']:,}. Games with a finding: {with_findings}")
        for suffix in ("csv", "parquet"):
            command = "-m playgraph_dagster.cli audience lapsed-players --param game=everybody"
            options = f"--param days=1 --holdout 10 --json --save {folder}/list.{suffix}"
            row, counts = timed(f"an audience as {suffix}", *f"{command} {options}".split())
            assert counts["users"] + counts["held_out"] == sizes.users
            rows.append(row)
    print_rows(rows)


if __name__ == "__main__":
    main()
