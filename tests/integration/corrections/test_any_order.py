"""The promise, extended: the graph is a function of the set of events and corrections."""

import os
import random

from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.events import WHOLE_GAME, by_hand
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records.layout import open_records
from tests.support.corrected import erase, restore
from tests.support.play_histories import offenders
from tests.support.play_model import (
    NOW,
    assert_graph_is,
    day,
    install,
    milestone,
    ms,
    query,
    reverse,
)
from tests.support.purchase_model import assert_purchases_are, line
from tests.support.records import take
from tests.support.seeds import seeds

USERS = ["u1", "u2", "\U0001f3b2"]
ANNOTATIONS = "MATCH (a:PlayAnnotation) RETURN a ORDER BY a.user_id, a.app_id, a.transaction_id"


def play_history(dice):
    events = []
    for user, game in dice.sample([(u, g) for u in USERS for g in ("g1", "g2")], 4):
        pair, count = {"user": user, "game": game}, dice.choice([0, 2, 49, 50, 51, 70])
        events += [install(day(0), day(dice.choice([20, 400])), **pair)] * dice.randrange(2)
        events += [
            milestone(n, day(dice.randrange(9)), n + 1, completed=dice.random() < 0.1, **pair)
            for n in range(count)
        ]
        # Some of these name a milestone that never comes.
        ids = [str(dice.randrange(count + 2)) for _ in range(8)]
        events += [reverse(id, day(dice.randrange(30)), **pair, reason=id) for id in ids[:4] * 2]
        for made_ms, id in enumerate([*ids[3:] * 2, WHOLE_GAME, WHOLE_GAME], 1):
            at_ms = dice.choice([None, ms(day(dice.randrange(12)))])
            events.append(by_hand(user, game, id, made_ms, at_ms))
    return events


def purchase_history(dice):
    """A product is described alike by all, because an erased user's description may stay."""
    return [
        line(
            receipt,
            receipt % 30,
            item := dice.choice([0, 0, 0, dice.randrange(40)]),
            dice.choice(USERS),
            store_name=f"Store {receipt}" if receipt < 4 else "Aldi",
            category=f"Aisle {item % 12}",
            zip_code=dice.choice(["02134", "60601"]),
        )
        for receipt in range(240)
    ]


def deliver(graph, dice, events, write, erased):
    """Shuffled, a third of them twice, in batches of any size, and the erasure among them."""
    sent = dice.sample(events, len(events)) + dice.sample(events, len(events) // 3)
    erasure_at, ignored = dice.randrange(len(sent)), 0
    while sent:
        if erased and len(sent) <= erasure_at + 1:
            erase(graph, erased)
            erased, ignored = None, erased
        size = min(dice.choice([1, 7, 60, 500]), len(sent) - (erasure_at + 1 if erased else 0))
        batch, sent = sent[:size], sent[size:]
        outcomes = write(graph, batch, NOW).outcomes
        assert outcomes.ignored == sum(event.user_id == ignored for event in batch)
        assert (outcomes.received, outcomes.rejected, outcomes.conflicts) == (len(batch), 0, 0)


@seeds(4, 10)
def test_any_order_of_events_reversals_and_an_erasure_gives_the_models_graph(database, graph, seed):
    dice = random.Random(seed)
    events, erased = play_history(dice), dice.choice(USERS)
    annotations = []
    for attempt in range(2):
        database.reset_with_schema()
        os.environ["PLAYGRAPH_STAGING_URL"] = f"journal-{attempt}"
        deliver(graph, dice, events, writer.write, erased)
        assert_graph_is(graph, events, NOW, [erased])
        annotations.append(query(graph, ANNOTATIONS))

    assert annotations[0] == annotations[1]
    assert offenders(check_graph(graph, lambda: NOW)) == {}


@seeds(1, 4)
def test_any_order_of_purchases_and_an_erasure_gives_the_models_graph(graph, seed):
    dice = random.Random(seed)
    items, erased = purchase_history(dice), dice.choice(USERS)

    deliver(graph, dice, items, purchase_writer.write, erased)

    assert_purchases_are(graph, [item for item in items if item.user_id != erased])


@seeds(1, 4)
def test_a_restore_and_the_events_since_give_the_graph_that_was_lost(database, graph, seed):
    dice, outputs = random.Random(seed), open_records("out")
    events, items = play_history(dice), purchase_history(dice)
    events += [install(day(0), user=user, game="all", app_name="Go") for user in USERS]
    for history in (events, items):
        dice.shuffle(history)
    for part in range(3):
        writer.write(graph, events[part::4], NOW)
        purchase_writer.write(graph, items[part::4], NOW)
        take(graph, outputs)
    erase(graph, erased := dice.choice(USERS))

    database.reset_with_schema()
    writer.write(graph, events[3::8], NOW)  # The stream does not wait for the restore.
    assert restore(graph, outputs).problems == []
    writer.write(graph, events[3::4], NOW)
    purchase_writer.write(graph, items[3::4], NOW)

    assert_graph_is(graph, events, NOW, [erased])
    assert_purchases_are(graph, [item for item in items if item.user_id != erased])
    assert writer.write(graph, events, NOW).outcomes.conflicts == 0
