"""Writes `recorded-disputes/`: what formats 1 and 2 made of events that they could not settle.

    python -m tests.release.record_disputes CHECKOUT_OF_8fe7ab6 CHECKOUT_OF_f69e278

Each checkout's own `ingest` writes the graph. Run this only to record more.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.settings import Neo4jSettings
from tests.release.graph_dump import dump

TARGET = Path(__file__).resolve().parent / "recorded-disputes"
EVENTS = TARGET / "events.csv"

LINES = [
    "eventType,userId,appId,transactionId,points,timestamp,expiresAt,completed",
    "APP_INSTALL,renewed,go,,,2025-01-01,2025-01-31,",
    "APP_INSTALL,renewed,go,,,2025-03-02,2025-04-01,",
    *(f"POINTS_AWARDED,moved,go,t{n},10,2025-02-01T00:{n:02}:00Z,," for n in range(52)),
    "POINTS_AWARDED,moved,go,t51,30,2025-01-15,,",
    "POINTS_AWARDED,later flag,go,t,10,2025-02-01,,",
    "POINTS_AWARDED,later flag,go,t,10,2025-02-02,,true",
    "POINTS_AWARDED,earlier copy,go,t,10,2025-02-02,,true",
    "POINTS_AWARDED,earlier copy,go,t,10,2025-02-01,,",
    "POINTS_AWARDED,refunded,go,t,900,2025-02-01,,true",
    "POINTS_REVERSED,refunded,go,t,300,2025-02-02,,",
    "POINTS_REVERSED,refunded,go,t,500,2025-02-03,,",
]


def main():
    TARGET.mkdir(exist_ok=True)
    EVENTS.write_text("\n".join([*LINES, ""]))
    for format, checkout in enumerate(sys.argv[1:], 1):
        with throwaway_stack(light=True) as stack, Graph(Neo4jSettings.load()) as graph:
            command = [sys.executable, "-P", "-m", "playgraph_dagster.cli", "ingest", EVENTS]
            environment = os.environ | {"PYTHONPATH": checkout}
            subprocess.run(command, env=environment, cwd=stack.home, check=True)
            assert graph.read("schema/format_version") == [{"version": format}]
            (TARGET / f"graph-{format}.json").write_text(json.dumps(dump(graph)) + "\n")


if __name__ == "__main__":
    main()
