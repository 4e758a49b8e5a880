"""A user who has lost purchases stays red, until they are back or a person accepts the loss."""

import pytest

from playgraph_dagster.graph.losses import VISITS, accepted_since
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.checks.whole_graph import check_graph
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.upkeep import repair, scores
from playgraph_dagster.records.layout import open_records
from tests.support.play_model import day, query
from tests.support.purchase_model import assert_purchases_are, line, product, stored_purchases
from tests.support.records import take_now

NOW = day(100)
OWNED = PurchaseSettings(owns_purchases=True)


def cut(start, end):
    arrays = ("timestamps", "receipt_ids")
    return "SET " + ", ".join(f"r.{a} = r.{a}[..{start}] + r.{a}[{end}..]" for a in arrays)


def delete(label, receipt):
    return f"MATCH (n:{label} {{user_id: u.user_id, receipt_id: '{receipt}'}}) DELETE n"


# By user: how often they bought their product, and what happens to those purchases.
LOSSES = {
    "oldest": (3, cut(0, 1)),
    "middle": (3, cut(1, 2)),
    "newest": (3, cut(2, 3)),
    "all": (3, cut(0, 3)),
    "of-full-arrays": (53, cut(10, 11)),
    "newest-of-full-arrays": (53, cut(48, 50)),
    "archived": (53, delete("ArchivedPurchase", 1)),
    "only-archived": (51, delete("ArchivedPurchase", 0)),
}
# The writer cannot see these, so a repair has to note them before the history is loaded again.
FOUND_BY_REPAIR = {
    "long-edge": (53, "DELETE r"),
    "visit": (3, delete("Visit", 1)),
    "newest-visit": (3, delete("Visit", 2)),
    "receipt": (3, f"{cut(1, 2)} WITH u {delete('Visit', 1)}"),
}


def bought(user, *days):
    return [line(n, n, user=user, store_name="Aldi") for n in days]


def lose(graph, losses):
    items = [item for user, (count, _) in losses.items() for item in bought(user, *range(count))]
    writer.write(graph, items, NOW)
    for user, (_, damage) in losses.items():
        query(graph, "MATCH (u:User {user_id: $user})-[r:PURCHASED]->() " + damage, user=user)
    return items


def red_users(graph):
    return {row.get("user_id") for c in check_graph(graph, OWNED, NOW) for row in c.offenders}


def repaired(graph, **options):
    return repair.repair(graph, OWNED, clock=lambda: NOW, **options)


def go_on(graph, users):
    """The upkeep runs, and two new purchases come, the newer one first."""
    scores.refresh_scores(graph, NOW)
    later = [[item for user in users for item in bought(user, on)] for on in (90, 80)]
    for items in later:
        writer.write(graph, items, NOW)
    writer.adopt(graph, list(users), NOW)
    writer.recompute(graph, NOW)
    return later[0] + later[1]


@pytest.mark.parametrize("repairs_first", [True, False])
def test_every_loss_stays_red_and_an_accepted_one_turns_green(graph, repairs_first):
    losses = LOSSES | FOUND_BY_REPAIR | {"too-high": (3, "SET r.times = 9000")}
    lose(graph, losses)

    if repairs_first:
        assert repaired(graph).users_with_losses == set(losses)
    go_on(graph, losses)
    assert red_users(graph) == set(losses)
    assert repaired(graph).users_with_losses == red_users(graph) == set(losses)

    assert repaired(graph, accept_loss=True).counts()["left"] == 0
    assert red_users(graph) == set()
    lost = {("middle", product(1)), ("visit", VISITS)}
    assert accepted_since(graph, 0, {*lost, ("middle", VISITS), ("visit", product(1))}) == lost
    edges = stored_purchases(graph)["PURCHASED"]
    assert [edges[user, product(1)]["times"] for user in ("middle", "too-high")] == [4, 5]
    assert query(graph, "MATCH ()-[r]->() WHERE r._gap IS NOT NULL RETURN r") == []


@pytest.mark.parametrize("repairs_first", [True, False])
@pytest.mark.parametrize("goes_on", [True, False])
def test_loading_the_history_again_mends_it_and_counts_nothing_twice(graph, repairs_first, goes_on):
    losses = LOSSES | (FOUND_BY_REPAIR if repairs_first else {})
    items = lose(graph, losses)
    later = go_on(graph, losses) if goes_on else []
    if repairs_first:
        repaired(graph)

    for part in (items[1::2], items[::2]):
        assert writer.write(graph, part, NOW).rejections == []

    assert red_users(graph) == set()
    assert_purchases_are(graph, items + later, NOW)
    assert query(graph, "MATCH ()-[r]->() WHERE r._gap IS NOT NULL RETURN r") == []


def test_a_repair_keeps_the_category_count_of_an_edge_that_is_gone(graph):
    writer.write(graph, bought("gone", 0, 1, 2), NOW)
    take_now(graph, outputs := open_records("out"))
    items = lose(graph, {"back": (3, "DELETE r"), "gone": (3, "DELETE r")})

    assert repaired(graph).users_with_losses == red_users(graph) == {"back", "gone"}
    writer.write(graph, items[:3], NOW)
    assert red_users(graph) == {"gone"}

    assert repaired(graph, accept_loss=True).counts()["left"] == 0
    assert take_now(graph, outputs)[0].tables["purchases"].rows == 3


def test_a_late_receipt_is_not_taken_for_the_lost_one(graph):
    items = lose(graph, {"u1": LOSSES["middle"]})
    repaired(graph)

    writer.write(graph, late := [line("late", 1.5, user="u1", store_name="Aldi")], NOW)

    assert red_users(graph) == {"u1"}
    writer.write(graph, items, NOW)
    assert_purchases_are(graph, items + late, NOW)


def test_the_command_names_the_user_and_the_full_load(graph, cli):
    lose(graph, {"u1": LOSSES["all"]})

    result = cli("repair", "--yes")

    assert result.exit_code == 1
    assert all(text in result.stderr for text in ("'u1'", "purchases enqueue", "--accept-loss"))
    assert cli("repair", "--yes", "--accept-loss").exit_code == 0
    assert stored_purchases(graph)["PURCHASED"] == {}
