"""`playgraph purchases enqueue`."""

import math
import time
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from playgraph_dagster.cli.connections import open_queues
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, messages, print_json, print_rows, say
from playgraph_dagster.cli.purchases import purchases


@purchases.command()
def enqueue(
    file: Annotated[Path, typer.Argument(help="A user id on each line, or a user_id column.")],
    rate: Annotated[float, typer.Option(min=0.01, max=1000, help="Requests a second.")] = 10,
    lookback_days: Annotated[
        int, typer.Option(min=1, max=36_500, help="How much of each history to fetch.")
    ] = 365,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the users.")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask for a full load of each user's purchase history. Asking twice is harmless."""
    from playgraph_dagster.ingestion.splitting import batched
    from playgraph_dagster.purchases.feeds import full_load, user_list

    user_ids = user_list.read_user_ids(file)
    if dry_run:
        print_rows([{"user_id": user_id} for user_id in user_ids], as_json=as_json)
        return
    queue = open_queues(of_purchases=True).main
    size, refused, started = math.ceil(rate), 0, time.monotonic()
    groups = list(batched(user_ids, size))
    for number, group in enumerate(track(groups, "Sending", console=messages, transient=True)):
        time.sleep(max(0.0, started + number * size / rate - time.monotonic()))
        for refusal in queue.send([full_load.request(user, lookback_days) for user in group]):
            say(f"{refusal.message.body}: {refusal.reason}", "red")
            refused += 1
    counts = {"sent": len(user_ids) - refused, "refused": refused}
    if as_json:
        print_json(counts)
    else:
        print_rows([counts])
    if refused:
        raise typer.Exit(SOME_FAILED)
