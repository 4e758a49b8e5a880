"""The forecasts against what came about, on two real histories; and their cost on a large one."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.process_use import timed
from playgraph_dagster.cli.output import print_rows
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.records.layout import SCORECARD, open_records
from tests.support.command_line import run_command
from tests.support.habits import as_play, as_purchases, habits, save_snapshot

RETAIL = """purchases ingest online_retail.csv.gz --product-namespace online-retail
  --timezone Europe/London --map CustomerID=user_id --map InvoiceNo=receipt_id
  --map StockCode=product_id --map InvoiceDate=timestamp --map Description=name""".split()  # noqa: SIM905
RETAIL_CUTS = ("2011-06-01", "2011-08-01", "2011-10-01", "2011-12-01")
# The tournament is in June, and this is the last whole week of each.
JUNETHACK_CUTS = tuple(f"{year}-06-23" for year in range(2021, 2025))

_OUTCOMES = """
WITH known AS (
  SELECT user_id, {item}, count(*) AS times,
         list(epoch("timestamp") / 86400 ORDER BY "timestamp") AS days
  FROM {events} WHERE "timestamp" <= snapshot_at() GROUP BY ALL
), came AS (
  SELECT DISTINCT user_id, {item}, true AS happened FROM {events}
  WHERE "timestamp" > snapshot_at() AND "timestamp" <= snapshot_at() + INTERVAL 7 DAY
)
SELECT chance, coalesce(happened, false) AS happened, {rule} AS simple_rule,
       if(times > 1, 1 / (1 + (epoch(snapshot_at()) / 86400 - days[-1])
         / ((days[-1] - days[-{seen}:][1]) / (least(times, {seen}) - 1) + 1)), 0) AS specified_score
FROM {view} JOIN known USING (user_id, {item}) LEFT JOIN came USING (user_id, {item})
"""
OUTCOMES = {
    "purchases": _OUTCOMES.format(
        view="purchase_forecasts", events="purchases", item="product_id", rule="times", seen=10**6
    ),
    "play": _OUTCOMES.format(
        view="play_forecasts", events="milestones", item="app_id", rule="days[-1]", seen=50
    ),
}
_STAGE = """
import sys
from playgraph_dagster.records import build, layout, plan, settings
from playgraph_dagster.snapshots import shelf
outputs = layout.open_records(sys.argv[1])
(snapshot,) = shelf.read(outputs).readable
with build.open_build(outputs, snapshot, settings.RecordsSettings()) as built:
    for step in sys.argv[2:] or [step.name for step in plan.STEPS]:
        built.stage(step)
    print(built.bundle("forecasts").first_file().decode())
"""


def playgraph(*words: object, exits_with: int = 0) -> str:
    result = run_command(*words)
    assert result.exit_code == exits_with, result.stderr
    return result.stdout


def replay(subject: str, cuts: tuple[str, ...], out: Path) -> None:
    """The snapshot has the later events too, which give the outcomes."""
    rows = []
    for cut in cuts:
        playgraph("records", "build", "--out", out, "--at", cut)
        pairs = pd.DataFrame(
            json.loads(playgraph("sql", OUTCOMES[subject], "--out", out, "--json"))
        )
        card = json.loads((out / SCORECARD).read_text())["forecasts"][subject]
        assert card["pairs"] == len(pairs)
        aucs = {
            f"auc_of_{name}": roc_auc_score(pairs["happened"], pairs[name])
            for name in ("chance", "simple_rule", "specified_score")
        }
        means = {"mean_chance": pairs["chance"].mean(), "true_rate": pairs["happened"].mean()}
        rows.append({"cut": cut, "pairs": len(pairs), "in_use": card["in_use"], **aucs, **means})
    table = pd.DataFrame(rows).set_index("cut")
    table.loc["mean"] = table.mean(numeric_only=True)
    print(f"{subject}\n{table.round(3).to_string()}", flush=True)


def accuracy(data: Path) -> None:
    with throwaway_stack() as stack:
        os.environ.update(PLAYGRAPH_OWNS_PURCHASES="true", PLAYGRAPH_RECORDS_PLAYER_FILES="false")
        results = pd.read_csv(data / "junethack_2020_2024.csv.gz")
        names = {"event_id": "transactionId", "user": "userId", "game": "appId"}
        results = results.rename(columns=names | {"time_utc": "timestamp"}).drop(columns="server")
        results.assign(eventType="POINTS_AWARDED").to_csv(stack.home / "play.csv", index=False)
        playgraph("ingest", stack.home / "play.csv")
        replay("play", JUNETHACK_CUTS, stack.home / "play")
        # The lines without a customer are rejected.
        playgraph(*RETAIL[:2], data / RETAIL[2], *RETAIL[3:], exits_with=1)
        replay("purchases", RETAIL_CUTS, stack.home / "purchases")


def save_large_snapshot(folder: str, purchases: int) -> None:
    def batches():
        users = count = 0
        while count < purchases:
            some = {"users": 10_000, "days": 365, "first_user": users}
            bought = habits(users, **some, items=40_000, each=60, pace=200)
            played = as_play(habits(users + 1, **some, items=500, each=2, pace=120))
            yield (
                as_purchases(bought) | played | dict.fromkeys(["products", "games"], pd.DataFrame())
            )
            users, count = users + 10_000, count + len(bought)
        yield {"products": pd.DataFrame({"product_id": [f"i{n}" for n in range(40_000)]})}
        yield {"games": pd.DataFrame({"app_id": [f"i{n}" for n in range(500)]})}
        print(f"{count:,} purchases of {users:,} users", flush=True)

    save_snapshot(open_records(folder), *batches())


def cost(purchases: int) -> None:
    with isolated(), TemporaryDirectory() as folder:
        # In a process of its own, which gives its memory back.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(save_large_snapshot, folder, purchases).result()
        step, scorecard = timed("the forecasts step", "-c", _STAGE, folder, "forecasts")
        every_step, again = timed("every step", "-c", _STAGE, folder)
    assert scorecard == again
    print(f"{scorecard['forecasts']['purchases']['pairs']:,} chances")
    print_rows([step, every_step])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "cost"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--purchases", type=int, default=10_000_000)
    options = parser.parse_args()
    if options.part == "cost":
        cost(options.purchases)
    elif options.data.is_dir():
        accuracy(options.data.resolve())
    else:
        parser.error(f"There is no {options.data}. Name the folder of the two files with --data.")


if __name__ == "__main__":
    main()
