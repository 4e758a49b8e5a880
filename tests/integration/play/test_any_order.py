"""The promise itself: the graph is a function of the set of events."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from playgraph_dagster.play import writer
from tests.support.play_model import NOW, assert_graph_is, day, install, milestone, query

# Few distinct times make ties common. The last two texts sort differently by code point.
TEXTS = ["a", "B", "install2", "é", "\uff5e", "\U0001f600"]
times = st.sampled_from([day(n) for n in (0, 0.5, 1, 30, 140, 151.5)])
expiries = st.sampled_from([None, day(0.7), day(100), NOW, day(300)])
descriptions = st.fixed_dictionaries(
    {}, optional={name: st.sampled_from(TEXTS) for name in ("app_name", "platform", "app_category")}
)


@st.composite
def histories(draw):
    events = []
    pairs = st.tuples(st.sampled_from(["u1", "u2"]), st.sampled_from(["g1", "g2"]))
    for user, game in draw(st.lists(pairs, min_size=1, max_size=3, unique=True)):
        pair = {"user": user, "game": game}
        for _ in range(draw(st.integers(0, 3))):
            events.append(install(draw(times), draw(expiries), **pair, **draw(descriptions)))
        count = draw(st.sampled_from([1, 0, 2, 7, 48, 49, 50, 51, 52, 110]))
        pool = draw(st.lists(times, min_size=1, max_size=5))
        for n in range(count):
            extras = {}
            if n < 3:
                extras = {"completed": draw(st.booleans()), "expires": draw(expiries)}
                extras |= draw(descriptions)
            id = f"{TEXTS[n % len(TEXTS)]}{n}"
            events.append(milestone(id, pool[n % len(pool)], n * 7, **pair, **extras))
    return events


def without_optional_fields(event):
    absent = dict.fromkeys(("expires_at_ms", "app_name", "platform", "app_category"))
    return replace(event, completed=False, **absent)


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(events=histories(), seed=st.integers())
def test_any_order_duplication_batching_and_crash_gives_the_models_graph(
    database, graph, events, seed
):
    database.reset_with_schema()
    chance = random.Random(seed)
    copies = chance.sample(events, len(events) // 2)
    sent = events + copies[::2] + [without_optional_fields(event) for event in copies[1::2]]
    chance.shuffle(sent)

    crashed = []
    while sent:
        size = chance.choice([1, 3, 20, 60, 500])
        batch, sent = sent[:size], sent[size:]
        if chance.random() < 0.2:
            outcomes = writer.append(graph, batch, NOW).outcomes
            crashed += batch
        else:
            outcomes = writer.write(graph, batch, NOW).outcomes
        assert (outcomes.written + outcomes.known, outcomes.conflicts) == (len(batch), 0)

    assert writer.write(graph, crashed, NOW).outcomes.written == 0
    assert_graph_is(graph, events, NOW)


def write_with_four_writers(graph, events, batch_size):
    def write_all(seed):
        shuffled = random.Random(seed).sample(events, len(events))
        batches = (shuffled[n : n + batch_size] for n in range(0, len(events), batch_size))
        return sum(writer.write(graph, batch, NOW).outcomes.written for batch in batches)

    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(write_all, range(4)))


def test_four_writers_create_a_hundred_games_once(graph):
    events = [milestone("t", day(1), user=f"u{n % 7}", game=f"g{n}") for n in range(100)]

    assert write_with_four_writers(graph, events, 10) == 100
    assert query(graph, "MATCH (g:Game) RETURN count(g) AS n") == [{"n": 100}]
    assert_graph_is(graph, events, NOW)


def test_four_writers_on_the_same_edges_lose_no_update(graph):
    events = [milestone(n, day(n % 90), n, user=f"u{n % 3}") for n in range(240)]

    assert write_with_four_writers(graph, events, 8) == 240
    assert_graph_is(graph, events, NOW)
