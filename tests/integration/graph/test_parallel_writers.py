"""Writers of different users on the same popular nodes, with one held just before its commit."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.play import writer as play
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.play.upkeep import reset
from playgraph_dagster.purchases import writer as purchases
from playgraph_dagster.purchases.storing.shared import SharedClaims
from tests.support.play_model import NOW, assert_graph_is, day, milestone, query
from tests.support.purchase_model import assert_purchases_are, line
from tests.support.racing import is_blocked, race
from tests.support.waiting import wait_for

CROWD = [f"u{n}" for n in range(70)]
DESCRIBED = {"name": "Milk", "category": "Dairy", "store_name": "Aldi", "venue_type": "Discount"}


@pytest.fixture
def overtake(graph, neo4j_settings, monkeypatch):
    """Runs `second` from start to end inside every transaction of `first`."""

    def run(first, second):
        write_with = graph.write_with

        def held(work, *timeout):
            def work_then_wait(transaction):
                result = work(transaction)
                running = pool.submit(second, other)
                wait_for(lambda: running.done() or is_blocked(other))
                assert running.done(), "The second writer waits for the first."
                running.result()
                return result

            return write_with(work_then_wait, *timeout)

        with Graph(neo4j_settings) as other, ThreadPoolExecutor(1) as pool:
            monkeypatch.setattr(graph, "write_with", held)
            first(graph)
            monkeypatch.undo()

    return run


def test_play_writers_do_not_wait_for_each_other_on_a_popular_game(graph, overtake):
    events = [milestone("t0", day(0), user=user, app_name="Go") for user in CROWD]
    play.write(graph, events, NOW)

    def writing(*users):
        def write(graph):
            n = len(events)
            batch = [milestone(n, day(n / 10), user=user, app_name="Go") for user in users]
            events.extend(batch)
            play.recompute(graph, play.append(graph, batch, NOW).stale_ids, NOW)

        return write

    overtake(writing("u1", "new1"), writing("u2", "new2"))

    assert_graph_is(graph, events, NOW)


def test_an_old_name_loses_against_a_newer_event_that_only_repeated_the_name(graph):
    events = [milestone("t0", day(0), user=user, app_name="Go") for user in CROWD]
    later = [milestone(9, day(9), app_name="Go"), milestone(5, day(5), app_name="Old")]
    newest = milestone(10, day(10), app_name="New")
    for batch in (events, later[:1], later[1:]):
        play.write(graph, batch, NOW)
    assert_graph_is(graph, events + later, NOW)

    play.write(graph, [newest], NOW)

    assert_graph_is(graph, [*events, *later, newest], NOW)


def test_popular_nodes_take_a_description_that_they_never_had(graph):
    events = [milestone("t0", day(0), user=user) for user in CROWD]
    items = [line(0, 0, 1, user, store_name="Aldi") for user in CROWD]
    events.append(milestone(1, day(1), app_name="Go", platform="ios", app_category="Board"))
    items.append(line(1, 1, 1, brand="Acme", **DESCRIBED))

    for part in (slice(-1), slice(-1, None)):
        play.write(graph, events[part], NOW)
        purchases.write(graph, items[part], NOW)

    assert_graph_is(graph, events, NOW)
    assert_purchases_are(graph, items)


def test_two_writers_of_one_new_pair_make_one_edge_on_a_popular_game(graph):
    events = [milestone("t0", day(0), user=user) for user in CROWD]
    events.append(milestone("t0", day(0), user="both", game="other"))
    play.write(graph, events, NOW)
    first, second = (milestone(n, day(n), user="both") for n in (1, 2))

    race(
        graph, lambda tx: play.append_in(tx, [first], NOW), lambda: play.write(graph, [second], NOW)
    )

    assert_graph_is(graph, [*events, first, second], NOW)


def test_a_reset_that_empties_a_popular_game_leaves_it_to_a_new_player(graph):
    play.write(graph, [milestone("t0", day(0), user=user) for user in CROWD], NOW)

    race(
        graph,
        lambda tx: play.append_in(tx, [milestone(1, day(1), user="new")], NOW),
        lambda: reset.remove_pairs(graph, [("g1", user) for user in CROWD]),
    )

    assert (size_of(graph).games, size_of(graph).edges) == (1, 1)


def test_purchase_writers_do_not_wait_for_each_other_on_popular_products(graph, overtake):
    items = [line(0, 0, 1, user, **DESCRIBED) for user in CROWD]
    items += [line(1, 0, 2, user, **DESCRIBED | {"store_name": "CVS"}) for user in CROWD[10:]]
    purchases.write(graph, items, NOW)

    def writing(user):
        def write(graph):
            n = len(items)
            batch = [line(n, n / 10, item, user, **DESCRIBED) for item in (1, 2)]
            items.extend(batch)
            purchases.append(graph, batch, NOW)
            purchases.recompute_users(graph, [user], NOW)

        return write

    overtake(writing("u1"), writing("u2"))

    assert_purchases_are(graph, items)


def test_a_recount_that_read_a_products_old_category_does_not_have_the_last_word(graph):
    items = [line(1, 1, 1, user, category="Dairy") for user in ("u1", "u2")]
    purchases.write(graph, items, NOW)
    items.append(line(3, 3, 1, "u2", category="Drinks"))
    query(graph, "MATCH (u:User {user_id: 'u1'}) SET u:StaleShopper")

    def move_the_product():
        graph.write_with(lambda tx: SharedClaims.of(items[2:]).store(tx, NOW))
        purchases.write(graph, items[2:], NOW)

    race(graph, lambda tx: purchases._recount_in(tx, ["u1"], NOW), move_the_product)

    assert_purchases_are(graph, items)


def test_a_batch_leaves_fresh_marks_to_their_writers_and_heals_the_older(graph):
    purchases.append(graph, [line(1, 1, user="crashed")], NOW - 2 * purchases.PHASE_2_WITHIN)
    own = purchases.append(graph, [line(1, 1, user="own")], NOW).stale_ids
    purchases.append(graph, [line(1, 1, user="at work")], NOW)

    purchases.recompute_users(graph, own, NOW)

    assert query(graph, "MATCH (u:StaleShopper) RETURN u.user_id AS id") == [{"id": "at work"}]


def test_a_batch_leaves_other_writers_fresh_marks_alone_and_takes_over_old_ones(graph):
    purchases.append(graph, [line(1, 1, user="other")], NOW)

    def due(minutes):
        later = NOW + timedelta(minutes=minutes)
        return set(purchases.append(graph, [line(1, 1)], later).stale_ids)

    assert (due(1), due(3)) == ({"u1"}, {"u1", "other"})
