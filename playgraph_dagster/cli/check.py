"""`playgraph check`. Each subject adds its checks from its own module, with `@checks_of`."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import (
    COULD_NOT_RUN,
    SOME_FAILED,
    AsJson,
    print_json,
    print_rows,
    say,
)
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError

if TYPE_CHECKING:
    from playgraph_dagster.graph.client import Graph, Row
    from playgraph_dagster.ingestion.checks import CheckReport

Checks = Callable[["Graph", datetime], Iterable["CheckReport"]]

_SUBJECTS: dict[str, Checks] = {}


def checks_of(subject: str) -> Callable[[Checks], Checks]:
    """Add a subject's checks. Where the subject is not in use, they return no reports."""
    return lambda checks: _SUBJECTS.setdefault(subject, checks)


@checks_of("play")
def _play_checks(graph: "Graph", _now: datetime) -> "list[CheckReport]":
    from playgraph_dagster.play.checks import check_graph

    return check_graph(graph)


@app.command()
def check(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="SUBJECT", help="Check just this subject, such as play. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the data checks over the whole graph. Nothing is written."""
    if unknown := sorted(set(only or ()) - _SUBJECTS.keys()):
        raise PlayGraphError(
            f"No subject is called {unknown[0]!r}. Choose from {', '.join(sorted(_SUBJECTS))}."
        )
    rows: list[Row] = []
    all_ran = True
    with open_graph() as graph:
        for subject in sorted(set(only or _SUBJECTS)):
            try:
                for report in _SUBJECTS[subject](graph, utc_now()):
                    rows.append(_as_row(subject, report))
            except PlayGraphError as error:
                # A warehouse that is away must not hide what is wrong with the graph.
                say(f"Error: the {subject} checks could not run. {error}", style="red")
                all_ran = False
    if as_json:
        print_json(rows)
    else:
        _print_tables(rows)
    if not all_ran:
        raise typer.Exit(COULD_NOT_RUN)
    if any(row["result"] == "failed" for row in rows):
        raise typer.Exit(SOME_FAILED)


def _as_row(subject: str, report: "CheckReport") -> "Row":
    return {
        "subject": subject,
        "check": report.name,
        "result": "passed" if report.passed else "warning" if report.warns_only else "failed",
        "offender_count": report.offender_count,
        "rule": report.rule,
        "offenders": list(report.offenders),
    }


def _print_tables(rows: "list[Row]") -> None:
    columns = ("subject", "check", "result", "offender_count")
    print_rows([{column: row[column] for column in columns} for row in rows])
    for row in rows:
        if offenders := row["offenders"]:
            print()
            print_rows(offenders, title=f"{row['subject']} {row['check']}: {row['rule']}")
            if len(offenders) < row["offender_count"]:
                say(f"These are the first {len(offenders)} of {row['offender_count']:,}.")
