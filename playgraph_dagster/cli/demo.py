"""`playgraph demo`: the whole pipeline on servers of its own, told step by step."""

import typer

from playgraph_dagster.cli import demo_play, demo_purchases
from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.output import SOME_FAILED, print_rows, say
from playgraph_dagster.cli.signals import ending_like_ctrl_c

# Each prints its part of the story, and returns the totals that prove it right.
CHAPTERS = (demo_play.chapter, demo_purchases.chapter)
OPTIONAL_SERVERS: tuple[str, ...] = ()


@app.command()
def demo() -> None:
    """Send made-up events through the real pipeline, show the result and check it.

    It starts servers of its own in a temporary folder, and touches no graph or queue of yours.
    """
    from playgraph_dagster.cli.connections import open_graph
    from playgraph_dagster.local.stack import throwaway_stack

    say("PlayGraph turns a queue of game events into a Neo4j graph of who plays what.", "bold")
    say("This demo runs the real pipeline on made-up events, in about a minute.\n")
    say("Starting Neo4j and an SQS queue in a temporary folder")
    with (
        ending_like_ctrl_c(),
        throwaway_stack(OPTIONAL_SERVERS, light=True) as stack,
        open_graph() as graph,
    ):
        totals = [total for chapter in CHAPTERS for total in chapter(stack, graph)]

    print()
    print_rows(
        [
            {"total": t.name, "expected": t.expected, "found": t.found, "right": t.is_right}
            for t in totals
        ],
        title="The totals, against what was sent",
    )
    if wrong := [total.name for total in totals if not total.is_right]:
        say(f"\nThese totals are wrong: {'; '.join(wrong)}.", "bold red")
        raise typer.Exit(SOME_FAILED)
    say("\nAll totals are right. The servers are stopped and their data deleted.", "bold green")
    say("Next: `playgraph dev` (or `make dev`) shows the same pipeline in the Dagster UI.")
