"""The promise, extended: the graph is a function of the set of events and corrections."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records.layout import open_records
from tests.support.corrected import erase, restore
from tests.support.disputed import USERS, disputed_history
from tests.support.play_histories import offenders
from tests.support.play_model import (
    NOW,
    assert_graph_is,
    day,
    install,
    query,
)
from tests.support.purchase_model import assert_purchases_are, line
from tests.support.records import take
from tests.support.seeds import seeds

ANNOTATIONS = "MATCH (a:PlayAnnotation) RETURN a ORDER BY a.user_id, a.app_id, a.transaction_id"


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
        assert (outcomes.received, outcomes.rejected) == (len(batch), 0)


@seeds(4, 10)
def test_any_order_of_events_reversals_and_an_erasure_gives_the_models_graph(database, graph, seed):
    dice = random.Random(seed)
    events, erased = disputed_history(dice), dice.choice(USERS)
    annotations = []
    for attempt in range(2):
        database.reset_with_schema()
        os.environ["PLAYGRAPH_STAGING_URL"] = f"journal-{attempt}"
        deliver(graph, dice, events, writer.write, erased)
        assert_graph_is(graph, events, NOW, [erased])
        annotations.append(query(graph, ANNOTATIONS))

    assert annotations[0] == annotations[1]
    assert offenders(check_graph(graph, lambda: NOW)) == {}


@seeds(3, 10)
def test_four_writers_at_once_settle_copies_renewals_and_reversals_as_the_model_does(graph, seed):
    dice = random.Random(seed)
    events = disputed_history(dice)
    sent = dice.sample(events * 2, 2 * len(events))
    batches = [sent[first : first + 25] for first in range(0, len(sent), 25)]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda batch: writer.write(graph, batch, NOW).outcomes, batches))

    assert sum(outcomes.written + outcomes.known for outcomes in results) == len(sent)
    assert_graph_is(graph, events, NOW)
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
    events, items = disputed_history(dice), purchase_history(dice)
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
    assert writer.write(graph, events, NOW).outcomes.written == 0
