"""`playgraph records build`, and `playgraph query recommend`, which reads what it built."""

from datetime import datetime
from typing import Annotated

import typer

from playgraph_dagster.cli.app import app, query
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import AsCsv, AsJson, print_json, print_rows, say
from playgraph_dagster.cli.reading import (
    LIMIT,
    TIMEOUT_SECONDS,
    Limit,
    Timeout,
    User,
    print_answer,
    read_options,
    time_option,
)
from playgraph_dagster.records.settings import RecordsSettings

records = typer.Typer(no_args_is_help=True, help="The daily records: files made from a snapshot.")
app.add_typer(records, name="records")

Out = Annotated[
    str | None,
    typer.Option(
        "--out",
        metavar="DIR",
        help="The records' folder or s3://bucket/prefix. Default: PLAYGRAPH_RECORDS_OUT.",
    ),
]


@records.command()
def build(
    out: Out = None,
    at: Annotated[
        datetime | None,
        time_option("Compute every figure as of this moment, not now. No zone means UTC."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take a snapshot of the Play graph, and publish its records, analytics and report."""
    from playgraph_dagster.records.layout import REPORT, open_records

    settings = RecordsSettings.load()
    outputs = open_records(settings.location() if out is None else out)
    with open_graph() as graph:
        from playgraph_dagster.records.build import build_records

        snapshot, manifest = build_records(
            graph, outputs, settings, at, lambda step: say(f"Building {step}", style="dim")
        )
    row = {"snapshot": snapshot.id, "files": len(manifest.files)}
    row |= snapshot.totals.model_dump(include={"players", "pairs", "milestones"})
    if as_json:
        print_json(row)
    else:
        print_rows([row])
    if snapshot.later_milestones:
        say(f"Milestones after {manifest.at}, and so in no figure: {snapshot.later_milestones:,}.")
    say(f"The report is {outputs.location.rstrip('/')}/{REPORT}")


@query.command()
def recommend(
    user: User,
    out: Out = None,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Games that a user has not played, best first, from the games that share players with theirs.

    It reads the co-occurrence from the daily records or, without any, counts it in the graph.
    """
    from playgraph_dagster.records import recommendations
    from playgraph_dagster.records.layout import open_records

    settings, options = RecordsSettings.load(), read_options(limit=limit, timeout=timeout)
    location = settings.records_out if out is None else out
    with open_graph() as graph:
        related = (
            recommendations.related_in_graph(graph, user, settings.records_min_support, options)
            if location is None
            else recommendations.related_in_records(open_records(location))
        )
        answer = recommendations.next_games(graph, user, related, options)
    print_answer(answer, as_json=as_json, as_csv=as_csv)
