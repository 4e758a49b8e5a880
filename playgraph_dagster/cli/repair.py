"""`playgraph repair`."""

from typing import Annotated

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.options import Yes, flag, name_option
from playgraph_dagster.cli.output import AsJson, confirm, fail_if, print_json, print_rows, say, show
from playgraph_dagster.operations import repair
from playgraph_dagster.purchases.settings import PurchaseSettings


@app.command("repair")
def repair_graph(
    users: Annotated[list[str] | None, name_option("--user", "Only this user. Repeatable.")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "List the damage, and change nothing.")] = False,
    accept_loss: Annotated[
        bool, flag("--accept-loss", "Lower the counters that say more than the stored events.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Recompute every derived value from the stored events. It is safe beside the stream.

    No event is removed. What cannot be derived, and any sign of lost events, is listed with its
    steps, and the exit status is 1.
    """
    with open_graph() as graph:
        if not (yes or dry_run):
            whose = f"{len(users)} user(s)" if users else "the whole graph"
            loss = ", and take what is missing as gone for good" if accept_loss else ""
            confirm(f"Recompute the derived values of {whose}{loss}?", "nothing was changed")
        result = repair.repair(graph, PurchaseSettings.load(), users or (), dry_run, accept_loss)
    if as_json:
        print_json(
            {
                subject: repairs.counts()
                | {"damage": repairs.found.rows(), "not_derived": repairs.left.rows()}
                for subject, repairs in result.subjects.items()
            }
        )
    else:
        print_rows([{"subject": s, **repairs.counts()} for s, repairs in result.subjects.items()])
        for subject, repairs in result.subjects.items():
            for title, inspection in (("Found", repairs.found), ("Left", repairs.left)):
                for check in (check for check in inspection.results() if check.offenders):
                    show(f"{title}: {subject} {check.name}", check.offenders)
    left = [repairs for repairs in result.subjects.values() if repairs.counts()["left"]]
    for message in filter(None, [result.skipped, *(step for r in left for step in r.steps())]):
        say(message, "yellow")
    say(result.summary(dry_run))
    if not dry_run:
        say("`playgraph check` checks it all again.")
    fail_if(left)
