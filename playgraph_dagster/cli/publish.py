"""`playgraph publish`: Play events from files to the queue."""

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_queues
from playgraph_dagster.cli.loading import Files, checked_files, feed
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, print_json, print_rows


@app.command()
def publish(paths: Files, as_json: AsJson = False) -> None:
    """Send Play events from files to the queue.

    Events go as they stand: the stream judges them, and a bad one becomes a dead letter.
    """
    from playgraph_dagster.ingestion.publishing import Publication
    from playgraph_dagster.play.settings import ParsingSettings

    files = checked_files(paths, ParsingSettings.load().matcher().knows)
    publication = Publication(open_queues().main)
    feed(files, publication.add)
    counts = {"sent": publication.sent, "rejected": publication.rejected}
    if as_json:
        print_json(counts)
    else:
        print_rows([counts])
    if publication.rejected:
        raise typer.Exit(SOME_FAILED)
