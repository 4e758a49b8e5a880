"""`playgraph query`: the questions that span buying and playing."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from playgraph_dagster.cli.app import query
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import AsCsv, AsJson, print_rows, say
from playgraph_dagster.cli.reading import (
    LIMIT,
    LOOKBACK_DAYS,
    TIMEOUT_SECONDS,
    At,
    Game,
    Limit,
    LookbackDays,
    Timeout,
    User,
    name_option,
    print_answer,
    read_options,
    say_what_is_missing,
)

if TYPE_CHECKING:
    from playgraph_dagster.graph.reading import Answer

Exact = Annotated[
    bool, typer.Option("--exact", help="Never sample. On a large graph this takes seconds.")
]


@query.command()
def overlap(
    game: Game,
    retailer: Annotated[str, name_option("--retailer", "A retailer's id or name.")],
    after: Annotated[str | None, name_option("--after", "Continue after this user id.")] = None,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """A game's players who shop at a retailer."""
    from playgraph_dagster.insights import reads

    options = read_options(at, lookback_days, limit, timeout)
    with open_graph() as graph:
        answer = reads.overlap(graph, game, retailer, options, after=after or "")
    print_answer(answer, as_json=as_json, as_csv=as_csv)


@query.command()
def also_buy(
    game: Game,
    kind: Annotated[
        Literal["product", "category"] | None, typer.Option(help="Only this kind of row.")
    ] = None,
    min_support: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**9,
            help="The fewest players who bought it.",
            show_default="1.5% of the players compared, and at least 5",
        ),
    ] = None,
    exact: Exact = False,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """The products and categories that a game's players buy more than other shoppers do."""
    from playgraph_dagster.insights import reads

    options = read_options(at, lookback_days, limit, timeout)
    kinds = [kind] if kind else reads.KINDS
    with open_graph() as graph:
        answer = reads.also_buy(
            graph, game, options, kinds=kinds, min_support=min_support, exact=exact
        )
    print_answer(answer, as_json=as_json, as_csv=as_csv)
    if not answer.rows and not answer.unknown:
        say("Lift needs other shoppers to compare with, and --min-support buyers among players.")
    _say_if_sampled(answer, exact, "the shoppers with the lowest ids")


@query.command()
def high_engagement(
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="What both scores must exceed.")
    ] = 0.5,
    exact: Exact = False,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Users with an open offer who both play and repurchase keenly."""
    from playgraph_dagster.insights import reads

    options = read_options(at, lookback_days, limit, timeout)
    with open_graph() as graph:
        answer = reads.high_engagement(graph, options, threshold=threshold, exact=exact)
    print_answer(answer, as_json=as_json, as_csv=as_csv)
    _say_if_sampled(answer, exact, "the users behind the latest repeat purchases")


@query.command()
def repurchase_candidates(
    exact: Exact = False,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Who is likely to buy what again, with their Play engagement."""
    from playgraph_dagster.insights import reads

    options = read_options(at, lookback_days, limit, timeout)
    with open_graph() as graph:
        answer = reads.repurchase_candidates(graph, options, exact=exact)
    print_answer(answer, as_json=as_json, as_csv=as_csv)
    _say_if_sampled(answer, exact, "the latest repeat purchases")


@query.command()
def profile(
    user: User,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """One user's games, products, retailers, categories and communities."""
    from playgraph_dagster.insights import reads

    with open_graph() as graph:
        answer = reads.profile(graph, user, read_options(at, lookback_days, limit, timeout))
    rows = [asdict(row) for row in answer.rows]
    if as_json or as_csv or not rows:
        print_rows(rows, as_json=as_json, as_csv=as_csv)
    else:
        lists = {name: items for name, items in rows[0].items() if isinstance(items, list)}
        print_rows([{name: value for name, value in rows[0].items() if name not in lists}])
        for name, items in lists.items():
            print_rows(items, title=name.capitalize())
    say_what_is_missing(answer)


def _say_if_sampled(answer: "Answer[Any]", exact: bool, sample: str) -> None:
    if answer.rows and answer.rows[0].is_sample:
        say(f"This is from a sample: {sample}. --exact reads everything.", style="yellow")
    elif not (answer.rows or answer.unknown or exact):
        say(f"In a large graph only {sample} are read. --exact reads everything.")
