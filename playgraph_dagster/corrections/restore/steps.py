"""What a restore writes, in order. A step reads `sql/restore/<name>.sql`, and can be repeated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Any, NamedTuple

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.splitting import BATCH_SIZE, Culprit, write_isolating
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.ingestion.writers import USUAL_WRITERS
from playgraph_dagster.play import offers
from playgraph_dagster.play import writer as play
from playgraph_dagster.play.annotation import Annotation
from playgraph_dagster.play.events import Correction, PlayEvent
from playgraph_dagster.play.storing.game import open_games
from playgraph_dagster.purchases import writer as purchases
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.ids import retailer_id
from playgraph_dagster.purchases.locks import lock_shared
from playgraph_dagster.purchases.storing import catalogue, purchased, retailers, visits
from playgraph_dagster.purchases.storing.claims import (
    INHERITED_MS,
    LEGACY_TWIN_MS,
    REAL,
    Claim,
    fallback,
    stronger,
)
from playgraph_dagster.purchases.storing.descriptions import Description
from playgraph_dagster.sources.records import Rejection

Tuples = Sequence[tuple[Any, ...]]
Zips = dict[str, Claim]


class RestoreStep(NamedTuple):
    name: str
    write: Callable[[Graph, Tuples, datetime], Appended]
    writers: int = 1


def _events(graph: Graph, rows: Tuples, now: datetime) -> Appended:
    events = [
        PlayEvent(user, game, at_ms, id, points, origin="snapshot", offers=offers.stored(*given))
        for user, game, at_ms, id, points, *given in rows
    ]
    # A transaction's time goes by its edges, far more than by its events.
    edges = len({row[:2] for row in rows})
    return play.write(graph, events, now, ceil(len(rows) / ceil(edges / BATCH_SIZE)))


def _annotations(graph: Graph, rows: Tuples, now: datetime) -> Appended:
    corrections = [
        Correction(user_id, app_id, 0, id, origin="snapshot", annotation=Annotation.of_row(row))
        for user_id, app_id, id, *row in rows
    ]
    return play.write(graph, corrections, now)


def _games(transaction: Transaction, rows: Tuples, _now: datetime) -> Appended:
    described = {
        app_id: [
            PlayEvent("", app_id, name_ms, app_name=name),
            PlayEvent("", app_id, platform_ms, platform=platform),
            PlayEvent("", app_id, category_ms, app_category=category),
        ]
        for app_id, name, name_ms, platform, platform_ms, category, category_ms in rows
    }
    open_games(transaction, described)
    transaction.run("play/reset/delete_games", app_ids=sorted(described))  # Of erased users alone.
    return Appended()


def _products(transaction: Transaction, rows: Tuples, now: datetime) -> Appended:
    names = ("name", "brand", "category", "_name_rank", "_name_at_ms", "_brand_at_ms")
    claims: dict[str, Description] = {}
    for id, is_twin, *values in rows:
        node = dict(zip((*names, "_category_at_ms"), values, strict=True))
        offered = Description.stored(id, node, LEGACY_TWIN_MS if is_twin else INHERITED_MS)
        claims[id] = claims.get(id, offered).merged(offered)
    lock_shared(transaction)
    catalogue.describe(transaction, claims, now)
    return Appended()


def _retailers(transaction: Transaction, rows: Tuples, _now: datetime) -> Appended:
    lock_shared(transaction)
    # Another service may have given a retailer an id that its name does not lead to.
    stores = [row[:2] for row in rows]
    transaction.run(
        "purchases/open_retailers", stores=stores, venue_type=retailers.DEFAULT_VENUE_TYPE
    )
    venues = {n: retailers.stored_venue(*venue) for id, n, *venue in rows if id == retailer_id(n)}
    retailers.describe(transaction, venues)
    return Appended()


def _zips(_transaction: Transaction, rows: Tuples, zips: Zips, *_: object) -> None:
    for user_id, zip_code, at_ms in rows:
        zips[user_id] = stronger(zips[user_id], Claim(REAL, at_ms, zip_code))


def _visits(transaction: Transaction, rows: Tuples, *_: object) -> None:
    ours = {
        (user_id, receipt_id): visits.Visit(
            at_ms, Claim(REAL, named_ms, retailer) if retailer else fallback("")
        )
        for user_id, receipt_id, at_ms, retailer, named_ms, is_inherited in rows
        if not is_inherited
    }
    visits.merge(transaction, ours)
    if inherited := [row[:3] for row in rows if row[-1]]:
        transaction.run("adoption/inherit_visits", visits=inherited)
        transaction.run("adoption/note_other_writer")
        transaction.note(Changed.VISITS, (row[:2] for row in inherited))


def _inherited_visits(transaction: Transaction, rows: Tuples, *_: object) -> None:
    transaction.run("restore/inherited_visits", rows=rows)


def _purchases(
    transaction: Transaction, rows: Tuples, _: Zips, outcomes: Outcomes, now: datetime
) -> None:
    items = (
        LineItem(user_id, receipt_id, product_id, at_ms, origin="snapshot")
        for user_id, receipt_id, product_id, at_ms in rows
    )
    purchased.append(transaction, items, outcomes, now)


def _unlisted(
    transaction: Transaction, rows: Tuples, _zips: Zips, _outcomes: Outcomes, now: datetime
) -> None:
    histories = purchased.read(transaction, {(row[0], row[1]): () for row in rows})
    for user_id, product_id, count, *bounds in rows:
        histories[user_id, product_id].keep_unlisted(count, [ms for ms in bounds if ms is not None])
    purchased.store(transaction, [each for each in histories.values() if each.changed], now)


@dataclass(frozen=True)
class _OfShoppers:
    """For rows that start with a user's id. It locks those users, and skips the erased ones."""

    store: Callable[[Transaction, Tuples, Zips, Outcomes, datetime], None]

    def __call__(self, transaction: Transaction, rows: Tuples, now: datetime) -> Appended:
        zips = purchases.open_shoppers(transaction, {row[0] for row in rows}, now)
        kept = [row for row in rows if row[0] in zips]
        appended = Appended(Outcomes(ignored=len(rows) - len(kept)))
        self.store(transaction, kept, zips, appended.outcomes, now)
        purchases.mark_shoppers(transaction, zips, now)
        return appended


def _step(name: str, work: Callable[[Transaction, Tuples, datetime], Appended]) -> RestoreStep:
    def write(graph: Graph, rows: Tuples, now: datetime) -> Appended:
        total = Appended()
        for result in write_isolating(graph, rows, lambda tx, some: work(tx, some, now)):
            if isinstance(result, Culprit):
                result = Appended(Outcomes(rejected=1), [Rejection(name, result.reason)])
            total.add(result)
        return total

    return RestoreStep(name, write)


OF_PLAY = (
    RestoreStep("events", _events, USUAL_WRITERS),
    RestoreStep("annotations", _annotations),
    _step("games", _games),
)
OF_PURCHASES = (
    _step("products", _products),
    _step("retailers", _retailers),
    _step("zips", _OfShoppers(_zips)),
    _step("visits", _OfShoppers(_visits)),
    _step("inherited_visits", _OfShoppers(_inherited_visits)),
    _step("purchases", _OfShoppers(_purchases)),
    _step("unlisted_purchases", _OfShoppers(_unlisted)),
)
