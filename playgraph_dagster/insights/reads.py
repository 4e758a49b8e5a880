"""Each read is a file in `cypher/insights/`, which says what it means.

They rely on nothing that only our purchase writer stores, so they also work on another's graph.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.reading import PRESENT, Answer, ReadOptions, ask, ask_about_user, fetch
from playgraph_dagster.insights import exclusions, rows
from playgraph_dagster.insights.affinity.finding_items import find_items
from playgraph_dagster.insights.item_ids import derived_id
from playgraph_dagster.play.reads import find_games, unknown_game
from playgraph_dagster.purchases.ids import category_id
from playgraph_dagster.purchases.storing.descriptions import UNCATEGORIZED_ID

AFFINITY_KINDS: Sequence[rows.AffinityKind] = ("product", "category", "retailer", "brand")

_NOT_BUILT = (
    "Affinity has not been computed on this graph yet. Run `playgraph records build`, or launch "
    "build_daily_records."
)
_NO_BRANDS = (
    "The latest build is from before PlayGraph tested brands. Run `playgraph records build`, or "
    "launch build_daily_records."
)
_PROFILE_LISTS = {
    "games": rows.ProfileGame,
    "products": rows.ProfileProduct,
    "retailers": rows.ProfileRetailer,
    "categories": rows.ProfileCategory,
    "communities": rows.ProfileCommunity,
}


def overlap(
    graph: Graph, game: str, retailer: str, options: ReadOptions, *, after: str = ""
) -> Answer[rows.UserOverlap]:
    """The game's players who shop at the retailer, by id. `after` continues a cut answer."""
    if not (app_ids := find_games(graph, game, options)):
        return unknown_game(game)
    if not (found := fetch(graph, "insights/find_retailers", options, retailer=retailer)):
        return Answer([], unknown=f"No retailer has the id or name {retailer!r}.")
    return ask(
        graph,
        "insights/overlap",
        rows.UserOverlap,
        options,
        app_ids=app_ids,
        retailer_ids=[row["retailer_id"] for row in found],
        after=after,
    )


def affinity(
    graph: Graph,
    game: str,
    options: ReadOptions,
    *,
    kinds: Sequence[rows.AffinityKind] = AFFINITY_KINDS,
) -> Answer[rows.Affinity]:
    """What the game's players buy more than comparable shoppers, from the latest daily build.

    For a game without rows, `note` says why.
    """
    answer = ask(graph, "insights/affinity", _finding, options, game=game, kinds=[*kinds])
    listed = {row.app_id for row in answer.rows}
    if answer.is_cut or (listed and len(listed) == answer.rows[0].games):
        return answer
    if not (silent := sorted(set(find_games(graph, game, options)) - listed)):
        return answer if listed else unknown_game(game)
    if not (builds := fetch(graph, "insights/affinity_build", options)):
        return replace(answer, note=_NOT_BUILT)
    tested = [kind for kind in kinds if kind != "brand" or builds[0]["has_brands"]]
    games = fetch(graph, "insights/affinity_games", options, app_ids=silent) if tested else []
    notes = [_why_none(game, tested) for game in games]
    return replace(answer, note=" ".join(notes if tested == [*kinds] else [*notes, _NO_BRANDS]))


def games_favouring(
    graph: Graph, kind: rows.AffinityKind, item: str, options: ReadOptions
) -> Answer[rows.FavouringGame]:
    """The games whose players buy an item more than comparable shoppers, from the same findings.

    `item` is an id or a name. Without rows, `unknown` or `note` says why.
    """

    def findings(items: list[str]) -> Answer[rows.FavouringGame]:
        return ask(graph, "insights/games_favouring", _favouring, options, kind=kind, items=items)

    own_id = derived_id(kind, item)
    if (kind, own_id) in (("brand", None), ("category", UNCATEGORIZED_ID)):
        return Answer([], unknown=f"{item!r} stands for no {kind}, and is never tested.")
    asked = [item, own_id or item]
    if (answer := findings(asked)).rows:
        return answer
    ids, nearest = find_items(graph, kind, item, options)
    if not ids:
        hint = f" The nearest are {', '.join(map(repr, nearest))}." if nearest else ""
        return Answer([], unknown=f"No {kind} has the id or name {item!r}.{hint}")
    # The findings have one name for it, which may be a twin's or an earlier one.
    if not set(ids) <= set(asked) and (answer := findings(ids)).rows:
        return answer
    if not (builds := fetch(graph, "insights/affinity_build", options)):
        return Answer([], note=_NOT_BUILT)
    if kind == "brand" and not builds[0]["has_brands"]:
        return Answer([], note=_NO_BRANDS)
    return Answer(
        [],
        note=f"No game's players stood out from chance for the {kind} {item!r}, in the "
        f"{rows.AFFINITY_DAYS} days before {builds[0]['at']}. It takes at least "
        f"{rows.FEWEST_BUYERS} buyers to be tested.",
    )


def _favouring(at: str, **columns: Any) -> rows.FavouringGame:
    return rows.FavouringGame(**columns, at=datetime.fromisoformat(at))


def _finding(at: str, **columns: Any) -> rows.Affinity:
    return rows.Affinity(**columns, at=datetime.fromisoformat(at))


def _why_none(game: Row, kinds: Sequence[str]) -> str:
    compared = (
        f"In the {rows.AFFINITY_DAYS} days before {game['at']}, {game['players']:,} players "
        f"of {game['app_id']!r} and {game['other_shoppers']:,} other users bought something."
    )
    if game["players"] < rows.FEWEST_TO_TELL:
        return f"There are too few players to tell. {compared}"
    if game["other_shoppers"] < rows.FEWEST_TO_TELL:
        return f"There are too few other shoppers to tell. {compared}"
    among = "" if set(kinds) == set(AFFINITY_KINDS) else f" as a {' or a '.join(kinds)}"
    return f"Nothing stood out from chance{among}. {compared}"


def high_engagement(
    graph: Graph, options: ReadOptions, *, threshold: float = 0.5
) -> Answer[rows.EngagedUser]:
    """Users with an open offer who score above the threshold in both domains."""
    return ask(graph, "insights/high_engagement", rows.EngagedUser, options, threshold=threshold)


def repurchase_candidates(
    graph: Graph,
    options: ReadOptions,
    *,
    excluded_categories: Sequence[str] | None = None,
) -> Answer[rows.RepurchaseCandidate]:
    """Who is likely to buy what again, the most bought first, with their Play engagement.

    It leaves out alcohol, tobacco and `excluded_categories`, or nothing if that is empty.
    """
    is_present = abs(utc_now() - options.now) < PRESENT
    rule = exclusions.Exclusions(excluded_categories)
    categories = [row["name"] for row in fetch(graph, "insights/categories", options)]
    # Another service's products have only their category's name.
    excluded = [
        spelling
        for name in filter(rule.covers, categories)
        for spelling in (category_id(name), name.strip().lower())
    ]
    if rule.unmet:  # Only then is every product worth reading.
        labels = fetch(
            graph, "insights/product_labels", options, no_category=[*exclusions.NO_CATEGORY]
        )
        for label in labels:
            rule.covers(**label)
        if labels:
            rule.require_met(categories)
    # The statement knows only categories, so it is asked for more until enough rows remain.
    wider = options
    while True:
        answer = ask(
            graph,
            "insights/repurchase_candidates_except",
            rows.RepurchaseCandidate,
            wider,
            excluded=excluded,
        )
        kept = [row for row in answer.rows if not rule.covers(row.category, row.name)]
        if len(kept) >= options.limit or not answer.is_cut:
            return Answer(kept[: options.limit], answer.is_cut or len(kept) > options.limit)
        # Each round takes seconds on a large graph, and must not turn the present into the past.
        wider = replace(wider, limit=wider.limit * 4, now=utc_now() if is_present else options.now)


def profile(graph: Graph, user_id: str, options: ReadOptions) -> Answer[rows.Profile]:
    """One row for the user. The limit holds for each of its lists."""
    answer: Answer[Any] = ask_about_user(graph, "insights/profile", dict, options, user_id)
    if not answer.rows:
        return answer
    (row,) = answer.rows
    lists = {
        name: [item_type(**item) for item in row[name][: options.limit]]
        for name, item_type in _PROFILE_LISTS.items()
    }
    is_cut = any(len(row[name]) > options.limit for name in lists)
    return replace(answer, rows=[rows.Profile(**row | lists)], is_cut=is_cut)
