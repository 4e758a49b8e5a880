"""`playgraph sql`, `audience` and `campaign`: questions about many users, put to the snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.cli.options import Out, flag
from playgraph_dagster.cli.output import AsCsv, AsJson, print_json, print_rows, print_stream, say
from playgraph_dagster.cli.reading import reads_files, remark
from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.reading import LIMIT
from playgraph_dagster.ingestion.reading_options import ReadingOptions
from playgraph_dagster.insights.audiences import definitions
from playgraph_dagster.insights.settings import (
    CAMPAIGN_DAYS,
    AudienceSettings,
    ExclusionSettings,
    SqlSettings,
)
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.storage.store import Store

if TYPE_CHECKING:
    from playgraph_dagster.snapshots.asking import OpenSnapshot

_ROWS_SHOWN = 10

_Timeout = Annotated[
    float | None,
    typer.Option(
        min=0.001,
        max=86_400,
        help="Seconds until the statement is stopped.",
        show_default="PLAYGRAPH_SQL_TIMEOUT_SECONDS, or 300",
    ),
]


@contextmanager
def _newest(out: str | None) -> Iterator[tuple["OpenSnapshot", Store]]:
    from playgraph_dagster.operations import opening
    from playgraph_dagster.snapshots import asking

    settings = RecordsSettings.load()
    outputs = open_records(settings.location() if out is None else out)
    snapshot = asking.newest(outputs, utc_now())
    with (
        LocalUnlessSet() as connections,
        opening.without_erased(connections, outputs, snapshot) as opened,
    ):
        say(opened.age(utc_now()))
        yield opened, outputs


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT statement, in DuckDB's SQL.")],
    out: Out = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="The most rows.", show_default=f"{LIMIT} in a table, else all"),
    ] = None,
    timeout: _Timeout = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Ask the newest snapshot anything. It reads nothing else, and changes nothing.

    docs/snapshots.md describes the views, and any mistake lists them with their columns.
    """
    from playgraph_dagster.snapshots.database import plain_rows

    if as_json and as_csv:
        raise typer.BadParameter("Choose one of --json and --csv.")
    with _newest(out) as (opened, _):
        batches = opened.batches(query, timeout or SqlSettings.load().sql_timeout_seconds)
        names = _distinct(next(batches).schema.names)
        rows = chain.from_iterable(map(plain_rows, batches))
        if as_json or as_csv:
            print_stream(names, islice(rows, limit), as_csv)
        else:
            print_rows([dict(zip(names, row, strict=True)) for row in islice(rows, limit or LIMIT)])
        if next(rows, None):
            say("The limit cut this result. Raise --limit, or use --csv or --json.", "yellow")
        for warning in opened.fetch_views_of(query):
            remark(warning)


@app.command()
@reads_files
def audience(
    reading: ReadingOptions,
    name: Annotated[str | None, typer.Argument(help="Without one, they are listed.")] = None,
    params: Annotated[
        list[str] | None, typer.Option("--param", metavar="KEY=VALUE", help="Repeatable.")
    ] = None,
    holdout: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=99.99,
            metavar="PERCENT",
            help="Keep these apart, to measure the campaign.",
            show_default="the campaign's last share, or none",
        ),
    ] = None,
    campaign: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The campaign that remembers who is held out.",
            show_default="with --holdout, the audience's name",
        ),
    ] = None,
    exclude: Annotated[str | None, flag("--exclude", "A file of users who have opted out.")] = None,
    save: Annotated[
        str | None, flag("--save", "The whole list, to a .csv or .parquet file, here or in S3.")
    ] = None,
    out: Out = None,
    timeout: _Timeout = None,
    as_json: AsJson = False,
) -> None:
    """A complete list of users for a campaign, with the columns that explain why."""
    folder = AudienceSettings.load().audiences_folder
    if name is None:
        listed = map(definitions.read, definitions.files(folder).values())
        rows = [
            {"name": a.name, "parameters": " ".join(map(str, a.parameters)), "purpose": a.purpose}
            for a in listed
        ]
        print_rows(rows, as_json=as_json)
        return
    from playgraph_dagster.insights.audiences import building
    from playgraph_dagster.insights.campaigns import dividing
    from playgraph_dagster.insights.campaigns.lists import ListFiles
    from playgraph_dagster.snapshots.database import plain_rows

    files = None if save is None else ListFiles.at(save)
    excluded = ExclusionSettings.load().excluded_categories
    wanted = definitions.find(name, folder)
    timeout = timeout or wanted.time_limit(SqlSettings.load().sql_timeout_seconds)
    request = building.AudienceRequest(
        wanted, _by_key(params or []), excluded, exclude, timeout, reading
    )
    with _newest(out) as (opened, outputs):
        built = building.build(opened, request)
        division = dividing.divide(built, outputs, files, campaign, holdout)
        first = [
            dict(zip(batch.schema.names, row, strict=True))
            for batch in islice(dividing.rows(opened), 0 if save else 2)
            for row in plain_rows(batch[:_ROWS_SHOWN])
        ]
    named = {"campaign": division.campaign} if division.campaign else {}
    summary = {**division.counts, **named, **division.files}
    if as_json:
        snapshot = {"snapshot": opened.snapshot.id, "at": opened.snapshot.at}
        print_json({**summary, **snapshot, "first_rows": first})
    else:
        print_rows([summary])
        if first:
            print_rows(first, title=f"The first {len(first)}")
            say("--save FILE writes them all.")
    for warning in division.remarks:
        remark(warning)


@app.command()
def campaign(
    name: Annotated[str | None, typer.Argument(help="Without one, they are listed.")] = None,
    days: Annotated[
        int, typer.Option(min=1, max=3650, help="How long after each user's own entry to look.")
    ] = CAMPAIGN_DAYS,
    out: Out = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Did it work? Compares the users who were addressed with those who were held out."""
    from playgraph_dagster.insights.campaigns import results

    with _newest(out) as (opened, outputs):
        database, erased = opened.database, opened.erased
        if name is None:
            print_rows(results.sizes(database, outputs, erased), as_json=as_json, as_csv=as_csv)
            return
        result = results.compare(database, outputs, name, erased, opened.snapshot.at, days)
    print_rows(result.rows, as_json=as_json, as_csv=as_csv)
    for warning in result.remarks:
        remark(warning)


def _by_key(pairs: list[str]) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if not value.strip():
            raise typer.BadParameter(f"Write KEY=VALUE, not {pair!r}.", param_hint="--param")
        given.setdefault(key.strip().replace("-", "_"), []).append(value)
    return given


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name, and JSON would keep only the last."""
    return [f"{name}_{n + 1}" if name in names[:n] else name for n, name in enumerate(names)]
