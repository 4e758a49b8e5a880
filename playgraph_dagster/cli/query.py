"""`playgraph query`: the questions."""

from datetime import datetime
from typing import Annotated, Any

import typer

from playgraph_dagster.cli.asking import question
from playgraph_dagster.cli.options import (
    AnyGame,
    OneGame,
    Out,
    User,
    name_option,
    time_option,
)
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import Answer, ReadOptions
from playgraph_dagster.insights import reads as insights
from playgraph_dagster.insights.rows import AffinityKind
from playgraph_dagster.insights.settings import ExclusionSettings
from playgraph_dagster.play import reads as play
from playgraph_dagster.records import recommendations
from playgraph_dagster.records.settings import RecordsSettings

_TIMELESS = ("at", "lookback_days")


@question()
def play_graph(graph: Graph, options: ReadOptions, user: User) -> Answer[Any]:
    """The games that a user played lately, with points, status and engagement."""
    return play.play_graph(graph, user, options)


@question()
def active_games(graph: Graph, options: ReadOptions, user: User) -> Answer[Any]:
    """A user's open offers and their days remaining.

    An offer with no known expiry is flagged, and shown only if it was played within the lookback.
    """
    return play.active_games(graph, user, options)


@question(without=["lookback_days"])
def as_of(
    graph: Graph,
    options: ReadOptions,
    user: User,
    at: Annotated[datetime, time_option("The moment asked about. No zone means UTC.")],
) -> Answer[Any]:
    """The games that a user had active at a past moment, with the totals of that moment."""
    return play.as_of(graph, user, options)


@question(without=_TIMELESS)
def ledger(
    graph: Graph,
    options: ReadOptions,
    user: User,
    game: AnyGame = None,
    limit: Annotated[
        int, typer.Option(min=1, max=10**9, help="The most rows to print.", show_default="all")
    ] = 10**9,
) -> Answer[Any]:
    """Why a user has this many points: every milestone, its reversal, and a running balance."""
    return play.ledger(graph, user, game, options)


@question(without=_TIMELESS)
def games(graph: Graph, options: ReadOptions, game: AnyGame = None) -> Answer[Any]:
    """The games, with their ids and numbers of players."""
    return play.games(graph, game, options)


@question()
def top_players(graph: Graph, options: ReadOptions, game: OneGame) -> Answer[Any]:
    """A game's recent players, by all the points that they earned in it."""
    return play.top_players(graph, game, options)


@question()
def overlap(
    graph: Graph,
    options: ReadOptions,
    game: OneGame,
    retailer: Annotated[str, name_option("--retailer", "A retailer's id or name.")],
    after: Annotated[str | None, name_option("--after", "Continue after this user id.")] = None,
) -> Answer[Any]:
    """A game's players who shop at a retailer."""
    return insights.overlap(graph, game, retailer, options, after=after or "")


@question(without=_TIMELESS)
def affinity(
    graph: Graph,
    options: ReadOptions,
    game: AnyGame = None,
    kind: Annotated[
        AffinityKind | None, typer.Option(help="With --game, only this kind of row.")
    ] = None,
    brand: Annotated[str | None, name_option("--brand", "A brand's name.")] = None,
    product: Annotated[str | None, name_option("--product", "A product's id or name.")] = None,
    category: Annotated[str | None, name_option("--category", "A category's id or name.")] = None,
    retailer: Annotated[str | None, name_option("--retailer", "A retailer's id or name.")] = None,
) -> Answer[Any]:
    """What a game's players buy more than comparable shoppers, with chance ruled out.

    With a brand, product, category or retailer in place of the game: whose players favour it.
    It reads the findings of the latest daily records. No rows is an answer too.
    """
    named: dict[AffinityKind, str | None] = {
        "brand": brand,
        "product": product,
        "category": category,
        "retailer": retailer,
    }
    items = [(its_kind, text) for its_kind, text in named.items() if text]
    if game and not items:
        kinds = [kind] if kind else insights.AFFINITY_KINDS
        return insights.affinity(graph, game, options, kinds=kinds)
    if game or len(items) != 1:
        raise PlayGraphError(
            "Give exactly one of --game, --brand, --product, --category and --retailer."
        )
    ((its_kind, text),) = items
    if kind not in (None, its_kind):
        raise PlayGraphError(f"--kind {kind} does not go with --{its_kind}. Leave it out.")
    return insights.games_favouring(graph, its_kind, text, options)


@question()
def high_engagement(
    graph: Graph,
    options: ReadOptions,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="What both scores must exceed.")
    ] = 0.5,
) -> Answer[Any]:
    """Users with an open offer who both play and repurchase keenly."""
    return insights.high_engagement(graph, options, threshold=threshold)


@question()
def repurchase_candidates(graph: Graph, options: ReadOptions) -> Answer[Any]:
    """Who is likely to buy what again, the most bought first, with their Play engagement."""
    excluded = ExclusionSettings.load().excluded_categories
    return insights.repurchase_candidates(graph, options, excluded_categories=excluded)


@question(has_lists=True)
def profile(graph: Graph, options: ReadOptions, user: User) -> Answer[Any]:
    """One user's games, products, retailers, categories and communities."""
    return insights.profile(graph, user, options)


@question(without=["lookback_days"])
def recommend(graph: Graph, options: ReadOptions, user: User, out: Out = None) -> Answer[Any]:
    """Live games that a user has not played: those near their own, and then the most played.

    The nearest games come from the daily records or, without any, from the graph.
    """
    settings = RecordsSettings.load()
    location = settings.records_out if out is None else out
    related = None if location is None else recommendations.related_in_records(graph, location)
    return play.recommend(
        graph, user, options, min_support=settings.records_min_support, related=related
    )
