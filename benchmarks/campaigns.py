"""How often a campaign's intervals hold and find an effect, and what a million members take."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.process_use import timed
from playgraph_dagster.cli.output import print_rows
from playgraph_dagster.clock import DAY_MS
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.records.layout import open_records
from tests.support.habits import NOW_MS, as_play, save_snapshot
from tests.support.played import day
from tests.support.trials import OUTCOMES, finds, holds_zero

GROUPS = ((30, 30), (270, 30), (3_000, 30), (2_700, 300))


def simulate(trials: int) -> None:
    rows = [
        {"holds 0, without an effect": name}
        | {f"{a} and {b}": float(holds_zero(outcome, a, b, trials)) for a, b in GROUPS}
        for name, outcome in OUTCOMES.items()
    ]
    print_rows(rows)
    rows = [
        {"finds 10 points on 3,000 users, from": f"{usual:.0%}"}
        | {f"{s:.0%} held out": float(finds(usual, 0.1, 3_000, s, trials)) for s in (0.1, 0.2)}
        for usual in (0.02, 0.1, 0.2, 0.45)
    ]
    print_rows(rows)


def save_players(folder: str, users: int, on: int) -> None:
    """All have lapsed, and a fifth come back."""
    ids = pd.Series(np.arange(users)).map("{:032x}".format)
    lapsed = pd.DataFrame({"user": ids, "item": "go", "ms": NOW_MS - 40 * DAY_MS})
    frame = pd.concat([lapsed, lapsed[::5].assign(ms=NOW_MS + 3 * DAY_MS)])
    save_snapshot(open_records(folder), as_play(frame), at=day(on))


def cost(users: int) -> None:
    command = ("-m", "playgraph_dagster.cli")
    rows = []
    with throwaway_stack(light=True), TemporaryDirectory() as folder:
        os.environ["PLAYGRAPH_RECORDS_OUT"] = folder
        save = f"audience lapsed-players --param days=14 --holdout 10 --json --save {folder}/a.csv"
        for on, step in ((0, "the first save"), (14, "a later save")):
            # In a process of its own, which gives its memory back.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(save_players, folder, users, on).result()
            rows.append(timed(step, *command, *save.split())[0])
        row, (played, *_) = timed("the result", *command, "campaign", "lapsed-players", "--json")
    assert played["treated"] + played["held_out"] == users
    assert abs(played["treated_mean"] - 0.2) < 0.01
    print_rows([*rows, row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000)
    parser.add_argument("--users", type=int, default=1_000_000)
    options = parser.parse_args()
    cost(options.users)
    simulate(options.trials)


if __name__ == "__main__":
    main()
