"""`playgraph check`, `status` and `doctor`: the data, the pipeline and its services."""

from typing import Annotated

import typer

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.cli.output import (
    COULD_NOT_RUN,
    AsJson,
    fail_if,
    messages,
    print_json,
    print_rows,
    say,
    show,
)
from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Row
from playgraph_dagster.operations import data_checks, doctor, health
from playgraph_dagster.operations.health import LimitCheck
from playgraph_dagster.settings import Neo4jSettings, quotes_warning

_DOCTOR_WORDS = {Verdict.PASSED: "ok", Verdict.NOT_RUN: "not set"}
_STATUS_WORDS = {Verdict.PASSED: "green", Verdict.NOT_RUN: "no data", Verdict.FAILED: "RED"}


@app.command()
def check(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="SUBJECT", help="Check just this subject, such as play. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the data checks over the whole graph. Nothing is written."""
    with LocalUnlessSet() as connections:
        results, errors = data_checks.run(connections, only or ())
    for subject, error in errors.items():
        say(f"Error: the {subject} checks could not run. {error}", "red")
    if as_json:
        print_json(
            [
                _row(s, c) | {"rule": c.rule, "cure": c.advice, "offenders": c.offenders}
                for s, c in results
            ]
        )
    else:
        print_rows([_row(*result) for result in results])
        for subject, found in results:
            if found.offenders:
                shown, count = len(found.offenders), found.offender_count
                cut = f"These are the first {shown} of {count:,}. " if shown < count else ""
                show(f"{subject} {found.name}: {found.rule}", found.offenders, cut + found.advice)
    if errors:
        raise typer.Exit(COULD_NOT_RUN)
    fail_if(any(found.verdict is Verdict.FAILED for _, found in results))


def _row(subject: str, check: Check) -> Row:
    count = check.offender_count
    return {
        "subject": subject,
        "check": check.name,
        "result": check.verdict,
        "offender_count": count,
    }


@app.command("doctor")
def try_services(as_json: AsJson = False) -> None:
    """Try every configured service, without consuming a message. Exits with 1 if one fails."""
    rows = []
    with LocalUnlessSet() as connections:
        for service in doctor.PROBES:
            with messages.status(f"Trying {service}"):
                found = doctor.examine(connections, service)
            state = _DOCTOR_WORDS.get(found.verdict, found.verdict)
            detail = f"{found.detail} {found.cure}".strip()
            rows.append({"service": service, "state": state, "detail": detail})
    print_rows(rows, as_json=as_json)
    if warning := quotes_warning():
        say(warning, "yellow")
    fail_if(any(row["state"] == Verdict.FAILED for row in rows))


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show the pipeline's health on one screen. Exits with 1 if a check is red."""
    with LocalUnlessSet() as connections:
        connections.require(Neo4jSettings)
        recent = connections.recent_runs()
        result = health.measure(connections, recent, utc_now())
    if as_json:
        print_json({"checks": list(map(_as_json, result.checks)), "figures": result.figures})
    else:
        print_rows(list(map(_as_line, result.checks)))
        checked = {found.figure for found in result.checks}
        if others := [
            {"figure": n, "value": v} for n, v in result.figures.items() if n not in checked
        ]:
            show("", others)
        for advice in dict.fromkeys(c.error or c.advice for c in result.checks if not c.passed):
            say(advice, "red")
    if recent is None:
        say("Lag, write time, failed runs and growth come from the runs in DAGSTER_HOME.")
    fail_if(not all(found.passed for found in result.checks))


def _as_json(check: LimitCheck) -> Row:
    return {
        "name": check.name,
        "passed": check.passed,
        "state": check.state,
        "value": check.figures.get(check.figure),
        "limit": check.figures["limit"],
        "error": check.error,
        "cure": check.advice,
    }


def _as_line(check: LimitCheck) -> Row:
    value = check.figures.get(check.figure)
    return {
        "check": check.name,
        "state": _STATUS_WORDS[check.verdict],
        "figure": check.figure,
        "value": "" if value is None else f"{value:,}",
        "limit": f"{check.figures['limit']:,}",
    }
