"""Each tool's answer, made from our reads."""

from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice

from mcp.server.mcpserver.exceptions import ToolError

from playgraph_dagster.assistant import answers
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions, fetch
from playgraph_dagster.insights import reads as insights
from playgraph_dagster.insights.exclusions import NO_CATEGORY, Exclusions, is_no_category
from playgraph_dagster.play import reads as play

# A read cuts in its own order, so one user's rows are read whole before they are put in ours.
_ALL = 10**9
_EVER_DAYS = 36_500


@dataclass(frozen=True)
class Asker:
    graph: Graph
    user_id: str
    options: ReadOptions
    """Its limit is that of the answer."""

    @property
    def unlimited(self) -> ReadOptions:
        return replace(self.options, limit=_ALL)


def games(asker: Asker) -> answers.MyGames:
    ever = replace(asker.options, lookback_days=_EVER_DAYS)
    found = play.play_graph(asker.graph, asker.user_id, ever)
    listed = [
        answers.GameProgress(
            app_id=game.app_id,
            app_name=game.app_name,
            platform=game.platform,
            status=game.status,
            milestones=game.times,
            points=game.total_points,
            last_played_at=game.last,
            expires_at=game.expires_at,
        )
        for game in found.rows
    ]
    return answers.MyGames(games=listed, is_cut=found.is_cut)


def expiring_offers(asker: Asker, within_days: int) -> answers.MyExpiringOffers:
    until, limit = asker.options.now + timedelta(days=within_days), asker.options.limit
    offers = [
        answers.ExpiringOffer(
            app_id=game.app_id,
            app_name=game.app_name,
            platform=game.platform,
            points=game.total_points,
            expires_at=game.expires_at,
            days_remaining=game.days_remaining or 0,
        )
        for game in play.active_games(asker.graph, asker.user_id, asker.unlimited).rows
        if game.expires_at and game.expires_at <= until
    ]
    offers.sort(key=lambda offer: (offer.expires_at, offer.app_id))
    return answers.MyExpiringOffers(offers=offers[:limit], is_cut=len(offers) > limit)


def points(asker: Asker, game: str | None, skip: int) -> answers.MyPoints:
    """Why points were taken back, and whether by a person, is a note among our staff."""
    found = play.ledger(asker.graph, asker.user_id, game, asker.unlimited)
    if game is not None and found == play.unknown_game(game):
        # An empty answer would read as "you have no points in it".
        raise ToolError("No game has this id or name. Use one that my_games lists.")
    end = skip + asker.options.limit
    lines = [
        answers.PointsLine(
            app_id=line.app_id,
            app_name=line.app_name,
            transaction_id=line.transaction_id,
            awarded_at=None if line.is_waiting else line.timestamp,
            points_awarded=line.original_points,
            points_taken_back=line.original_points - line.points,
            taken_back_at=line.reversed_at,
            points=line.points,
        )
        for line in found.rows[::-1][skip:end]
    ]
    return answers.MyPoints(
        total_points=sum(line.points for line in found.rows),
        total_taken_back=sum(line.original_points - line.points for line in found.rows),
        lines=lines,
        is_cut=len(found.rows) > end,
    )


def next_games(asker: Asker) -> answers.MyNextGames:
    """Scores and numbers of players tell of other users, so only the order shows them."""
    options, limit = asker.options, asker.options.limit
    played = fetch(asker.graph, "play/recommending/own_games", options, user_id=asker.user_id)
    own = {game["app_id"]: answers.AboutGame(**game) for game in played}
    # The same name on another platform is no new game to the user.
    names = {game["app_name"] for game in played if game["app_name"]}
    found = play.recommend(asker.graph, asker.user_id, replace(options, limit=limit + len(names)))
    new = [game for game in found.rows if game.app_name not in names]
    listed = [
        answers.NextGame(
            app_id=game.app_id,
            app_name=game.app_name,
            because_you_play=own.get(game.because_of or ""),
        )
        for game in new[:limit]
    ]
    return answers.MyNextGames(games=listed, is_cut=found.is_cut or len(new) > limit)


def usual_purchases(asker: Asker, exclusions: Exclusions) -> answers.MyUsualPurchases:
    """An assistant turns this list into "time to buy more", so our exclusions hold for it."""
    if exclusions.unmet:
        _require_met(asker, exclusions)
    profiles = insights.profile(asker.graph, asker.user_id, asker.unlimited).rows
    repeated = [product for row in profiles for product in row.products if product.times >= 2]
    repeated.sort(key=lambda product: -product.times)
    allowed = (
        answers.UsualProduct(
            name=product.name,
            brand=product.brand,
            category=None if is_no_category(product.category) else product.category,
            times_bought=product.times,
            last_bought_at=product.last,
        )
        for product in repeated
        if not exclusions.covers(product.category, product.name)
    )
    listed = list(islice(allowed, asker.options.limit))
    return answers.MyUsualPurchases(products=listed, is_cut=next(allowed, None) is not None)


def _require_met(asker: Asker, exclusions: Exclusions) -> None:
    """`exclusions` remembers what it has met, so a right setting is looked up only once."""
    categories = [row["name"] for row in fetch(asker.graph, "insights/categories", asker.options)]
    for category in categories:
        exclusions.covers(category)
    if exclusions.unmet:
        labels = fetch(
            asker.graph, "insights/product_labels", asker.options, no_category=[*NO_CATEGORY]
        )
        for label in labels:
            exclusions.covers(**label)
        if labels:
            exclusions.require_met(categories)
