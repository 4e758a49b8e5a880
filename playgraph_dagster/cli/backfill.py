"""`playgraph backfill`: days from Snowflake, without the UI."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet, local_stack
from playgraph_dagster.cli.local import ending_like_ctrl_c
from playgraph_dagster.cli.options import flag
from playgraph_dagster.cli.output import AsJson, fail_if, print_json, print_rows, say, show
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Row
from playgraph_dagster.local.dagster_processes import prepare_dagster_home
from playgraph_dagster.local.elsewhere import uses_local_graph
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.settings import HomeSettings, Neo4jSettings
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import StagingSettings

_DAY = timedelta(days=1)


def _day_option(name: str, description: str) -> Any:
    def parse(text: str) -> date:
        try:
            return date.fromisoformat(text.strip())
        except ValueError:
            raise typer.BadParameter(f"{text!r} is not a day. Write it as YYYY-MM-DD.") from None

    return typer.Option(name, parser=parse, metavar="DAY", help=description)


@app.command()
def backfill(
    first: Annotated[date, _day_option("--from", "The first day to load, in UTC.")],
    last: Annotated[date, _day_option("--to", "The last day to load. It is included.")],
    dry_run: Annotated[bool, flag("--dry-run", "Count and parse, and write nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Load days of installs and milestones from Snowflake. Dagster records the runs."""
    if first > last:
        raise PlayGraphError(f"--from {first} is after --to {last}. Swap them.")
    if last > (yesterday := utc_now().date() - _DAY):
        raise PlayGraphError(f"{last} is not over yet in UTC. The last partition is {yesterday}.")
    runs: list[str] = []
    days: list[Row] = []
    failed_checks: list[Row] = []
    with ending_like_ctrl_c(), _services():
        if first < (earliest := BackfillSettings.load().first_day):
            raise PlayGraphError(
                f"{first} is before the first partition, {earliest}. Start there or, for a "
                "warehouse with older rows, set PLAYGRAPH_BACKFILL_FIRST_DAY earlier."
            )
        home = _dagster_home()
        try:
            # The definitions read their first day from the environment, which is now complete.
            from playgraph_dagster.definitions import build_definitions
            from playgraph_dagster.defs.backfill.launching import load_days

            for run in load_days(build_definitions(), home, first, last, dry_run=dry_run, say=say):
                runs.append(run.id)
                days += run.days
                first, failed_checks = run.last_day + _DAY, run.failed_checks
                if not as_json:
                    print_rows(run.days)
        except (PlayGraphError, KeyboardInterrupt) as error:
            again = f"playgraph backfill --from {first} --to {last}{' --dry-run' * dry_run}"
            cause = str(error) or "The backfill was interrupted."
            raise PlayGraphError(f"{cause}\nTo go on: {again}") from None
        finally:
            if as_json:
                left = {"go_on_from": str(first) if first <= last else None}
                print_json({"days": days, "failed_checks": failed_checks, "runs": runs, **left})
    for check in () if as_json else failed_checks:
        show(f"{check['check']} failed", check["offenders"], check["cure"])
    say("Dry run: nothing was written to the graph." if dry_run else f"Recorded in {home}")
    fail_if(failed_checks or any(day["rejected"] for day in days))


@contextmanager
def _services() -> Iterator[None]:
    """A run reads the environment, so the local servers that stand in are named there."""
    stack = local_stack()
    with ExitStack() as started:
        if uses_local_graph() and not SnowflakeSettings.peek("account"):
            say("PLAYGRAPH_SNOWFLAKE_ACCOUNT is not set, so the local made-up history is used.")
            started.enter_context(stack.borrowed(["warehouse"]))
        connections = LocalUnlessSet()
        for server, kind in (("warehouse", SnowflakeSettings), ("neo4j", Neo4jSettings)):
            if connections.require(kind):
                os.environ.update(stack[server].environment())
        connections.name_graph(connections.settings(Neo4jSettings).database)
        if staging := connections.settings(StagingSettings).staging_url:
            os.environ["PLAYGRAPH_STAGING_URL"] = staging
        yield


def _dagster_home() -> Path:
    if not (given := os.environ.get("DAGSTER_HOME")):
        return prepare_dagster_home(HomeSettings.load().home.expanduser())
    if not (home := Path(given).expanduser().resolve()).is_dir():
        raise PlayGraphError(f"DAGSTER_HOME is {given}, which is not a folder. Mend or unset it.")
    return home
