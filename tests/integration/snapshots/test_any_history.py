"""Any sequence of writes, resets, corrections and snapshots gives the rows of a full one."""

import random

from playgraph_dagster.play import writer
from playgraph_dagster.play.upkeep import repair, reset, sweep
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.adoption import takeover
from playgraph_dagster.purchases.events import ProductDetails
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.upkeep import fallbacks
from playgraph_dagster.purchases.upkeep import repair as purchase_repair
from playgraph_dagster.snapshots import merging, parts
from tests.support import corrected
from tests.support.bought import purchases, write_as_another_service
from tests.support.play_model import query, reverse
from tests.support.played import NOW, day, install, milestone
from tests.support.purchase_model import line, product
from tests.support.records import assert_is_as_a_full_one, take
from tests.support.seeds import seeds

USERS, GAMES = ["ann", "bob", "\U0001f3b2", "zoe"], ["chess", "go"]
OWNED = PurchaseSettings(owns_purchases=True)


def play(graph, dice):
    events = [install(dice.choice(USERS), dice.choice(GAMES), -dice.randrange(200), expires=1)]
    for _ in range(dice.randrange(4)):
        user, game, name = dice.choice(USERS), dice.choice(GAMES), dice.choice([None, "A", "B"])
        days = dice.sample(range(-150, 5), dice.choice([1, 3, 40]))  # Two of 40 pass the cap.
        events += [milestone(user, game, on, app_name=name) for on in days]
    dice.choice([writer.write, writer.append])(graph, events, NOW)


def shop(graph, dice):
    def described():
        return {
            "store_name": dice.choice([None, "Aldi", "CVS"]),
            "venue_type": dice.choice([None, "Drugstore", "Grocery"]),
            "zip_code": dice.choice([None, "02134", "60601"]),
            "name": dice.choice([None, "Milk", "Tea"]),
            "category": dice.choice([None, "Dairy", "Snacks"]),
        }

    # A receipt comes again with other times, also once it is in the archive.
    items = [line(dice.randrange(80), -dice.randrange(99)) for _ in range(dice.choice([0, 60]))]
    items += [
        line(dice.randrange(9), -dice.randrange(9), dice.randrange(4), user, **described())
        for user in dice.choices([*USERS, "u1"], k=6)
    ]
    dice.choice([purchase_writer.write, purchase_writer.append])(graph, items, NOW)


def reset_a_user(graph, dice):
    reset.remove_pairs(graph, reset.pairs_of(graph, [dice.choice(USERS)]))


def reset_all(graph, dice):
    reset.remove_all(graph)


def let_offers_lapse(graph, dice):
    sweep.sweep(graph, day(2))


def complete(graph, dice):
    writer.write(graph, [install(user := USERS[0], "go", -200)], NOW)
    corrected.complete(graph, user, "go", day(-dice.randrange(9)), NOW)


def reverse_some(graph, dice):
    user, game = dice.choice(USERS), dice.choice(GAMES)
    days = dice.sample(range(-150, 5), 30)
    writer.write(graph, [reverse(f"t{on}", NOW, user, game) for on in days], NOW)


def erase_a_user(graph, dice):
    corrected.erase(graph, dice.choice(USERS[1:]))


def damage_and_repair(graph, dice):
    query(
        graph,
        "MATCH (:User {user_id: $user})-[r:PLAYS]->() SET r.points_earned = "
        "[points IN r.points_earned | points * 2]",
        user=dice.choice(USERS),
    )
    query(graph, "MATCH (a:ArchivedPurchase) WITH a LIMIT 1 DELETE a")
    repair.repair(graph, clock=lambda: NOW)
    purchase_repair.repair(graph, OWNED, clock=lambda: NOW, accept_loss=True)


def enrich(graph, dice):
    details = {product(n): ProductDetails("Rice", "Acme", "Pantry") for n in range(4)}
    fallbacks.repair_products(graph, details, NOW)
    fallbacks.repair_retailers(graph, {"Aldi": "Discounter"})


STEPS = [play] * 5 + [shop] * 5
STEPS += [reset_a_user, reset_a_user, reset_all, let_offers_lapse, complete]
STEPS += [damage_and_repair, enrich, reverse_some, reverse_some, erase_a_user]


@seeds(1, 3)
def test_after_any_history_a_snapshot_has_the_rows_of_a_full_one(graph, outputs, monkeypatch, seed):
    monkeypatch.setattr(parts, "PART_ROWS", 64)
    monkeypatch.setattr(merging, "SMALL_PARTS", 3)
    dice = random.Random(seed)
    steps = dice.sample(STEPS, len(STEPS))
    take(graph, outputs)

    while steps:
        for _ in range(min(dice.randint(1, 5), len(steps))):
            steps.pop()(graph, dice)
        snapshot, effort = take(graph, outputs, day(dice.randrange(-1, 9)))

        assert [note for note in effort.notes if "so it stays until" not in note] == []
        assert_is_as_a_full_one(graph, outputs, snapshot)


def test_another_services_purchases_are_read_in_full_until_they_are_taken_over(
    graph, outputs, monkeypatch
):
    write_as_another_service(graph, purchases("ann", "Tea", *range(-60, 0)))
    take(graph, outputs)
    write_as_another_service(graph, purchases("bob", "Tea", -3))

    snapshot, effort = take(graph, outputs)
    assert effort.notes == ["Another service has written purchases, so all were read."]
    assert_is_as_a_full_one(graph, outputs, snapshot)

    monkeypatch.setenv("PLAYGRAPH_OWNS_PURCHASES", "true")
    take(graph, outputs)
    takeover.take_over(graph, OWNED, NOW)
    snapshot, effort = take(graph, outputs)
    assert effort.notes == []
    assert_is_as_a_full_one(graph, outputs, snapshot)
