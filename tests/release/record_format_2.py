"""Writes `recorded-format-2/` with the code of f69e278. With that one checked out in $RELEASE:

    cd $RELEASE && .venv/bin/python -P $CHECKOUT/tests/release/record_format_2.py

with PYTHONPATH=$RELEASE. Every import below is the release's. Run this only to record more.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.settings import Neo4jSettings
from tests.release import names
from tests.release.answers import OFFSETS_KEY, answer, load, query_answers
from tests.release.graph_dump import dump

RELEASE = "f69e278"
TARGET = Path(__file__).resolve().parent / "recorded-format-2"


def reverse(*milestones):
    rows = ["user_id,app_id,transaction_id", *milestones]
    Path("reversals.csv").write_text("\n".join(rows))
    answer("reverse", "--file", "reversals.csv", "--yes")


def store(graph):
    load("first")
    by_event = {"eventType": "POINTS_REVERSED", "userId": "u2", "appId": "go"}
    by_event |= {"transactionId": "t7.25", "timestamp": "2025-03-01T00:00:00Z"}
    Path("reversal.jsonl").write_text(json.dumps(by_event))
    answer("ingest", "reversal.jsonl")
    answer("complete", "--user", "u1", "--game", "chess", "--at", "2025-03-06T00:00:00Z")
    # The erasure shortens the first of these entries, and deletes the second.
    reverse("u0,chess,t1.0", "u3,chess,t1.375")
    reverse("u3,chess,t7.375")
    answer("erase", "--user", "u3", "--yes")
    graph.write("purchases/keep_offsets", key=OFFSETS_KEY, partitions=[0, 1], offsets=[7, 2**40])
    answer("records", "build")
    load("later")
    answer("records", "build")
    # These are in the journal, and in no snapshot.
    answer("erase", "--user", "u4", "--yes")
    reverse("u1,go,t7.125", "u1,go,t30.125")


def main():
    commit = subprocess.check_output(["git", "-C", names.ROOT, "rev-parse", "HEAD"], text=True)
    assert commit.startswith(RELEASE), f"{names.ROOT} is not a checkout of {RELEASE}."
    TARGET.mkdir(exist_ok=True)
    with throwaway_stack(light=True) as stack, Graph(Neo4jSettings.load()) as graph:
        os.chdir(stack.home)  # Away from any `.env`.
        os.environ["PLAYGRAPH_RECORDS_OUT"] = "stored/records"
        os.environ["PLAYGRAPH_STAGING_URL"] = "stored/staging"
        store(graph)
        for name, content in (("graph", dump(graph)), ("answers", query_answers())):
            (TARGET / f"{name}.json").write_text(json.dumps(content) + "\n")
        shutil.make_archive(TARGET / "stored", "zip", "stored")


if __name__ == "__main__":
    main()
