"""`playgraph schema apply`."""

from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import AsJson, print_rows, say

group = typer.Typer(no_args_is_help=True, help="Manage the graph's constraints and indexes.")
app.add_typer(group, name="schema")


@group.command()
def apply(
    replace_indexes: Annotated[
        bool, typer.Option("--replace-indexes", help="Drop plain indexes that block a constraint.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create the constraints and indexes that are missing."""
    from playgraph_dagster.graph import rules, schema
    from playgraph_dagster.purchases import ownership

    with open_graph() as graph:
        # While another service writes purchases, its indexes on them are not ours to replace.
        wanted = rules.PLAY + rules.PURCHASES if ownership.may_write(graph) else rules.PLAY
        changes = schema.plan(graph, list(dict.fromkeys(wanted)))
        duplicates = schema.find_duplicates(graph, changes)
        rows = [{"create": str(change.rule), "drop": change.replaces} for change in changes]
        if not (as_json and duplicates):
            print_rows(rows, as_json=as_json, title="Changes")
        if duplicates:
            print_rows(duplicates, as_json=as_json, title="Duplicates")
            raise schema.SchemaError(
                f"Nothing was changed. Merge these duplicates (at most {schema.DUPLICATES_SHOWN} "
                "of a label are shown), for example with `playgraph purchases merge-duplicates`, "
                "then run this again."
            )
        if dry_run:
            return
        blocking = [change.replaces for change in changes if change.replaces]
        if blocking and not replace_indexes:
            raise schema.SchemaError(
                f"Nothing was changed. Add --replace-indexes to replace {', '.join(blocking)}. "
                "A constraint brings its own index, which serves the same queries."
            )
        schema.apply(graph, changes)
    say(f"The schema is up to date, in format {schema.FORMAT_VERSION}.")
