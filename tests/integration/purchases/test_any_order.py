"""The promise: any order, batching, replay, crash or number of writers gives one graph."""

import random
from concurrent.futures import ThreadPoolExecutor

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from more_itertools import chunked

from playgraph_dagster.purchases import writer
from tests.support.play_model import NOW, query
from tests.support.purchase_model import assert_purchases_are, line

CHOICES = {
    "user": ["u1", "u1", "u2", "u3"],
    "item": range(6),
    "store_name": [None, "Aldi", "CVS"],
    "venue_type": [None, None, "Drugstore", "Grocery"],
    "zip_code": [None, None, "02134", "60601"],
    # Python and Neo4j disagree on which of the last two is the greater.
    "name": [None, None, "Milk", "\uff21", "\U0001f95b"],
    "description": [None, "MLK 2%", "WHL MLK"],
    "brand": [None, "Acme", "Zest"],
    "category": [None, "Dairy", "Meat & Seafood", "meat seafood", "Snacks", "飲料", "食品"],
}

lines = st.builds(
    line,
    st.integers(0, 8),
    st.integers(0, 5),
    **{field: st.sampled_from(values) for field, values in CHOICES.items()},
)


@st.composite
def deliveries(draw):
    """Batches, each with whether its writer crashed after phase 1."""
    items = draw(st.lists(lines, min_size=5, max_size=30))
    # One pair goes past the cap, and copies of its receipts come with other times.
    items += [line(number, number // 2) for number in range(draw(st.sampled_from([0, 50, 58])))]
    items += draw(st.lists(st.builds(line, st.integers(0, 60), st.integers(0, 40)), max_size=6))
    items += draw(st.lists(st.sampled_from(items), max_size=10))
    random.Random(draw(st.integers(0, 999))).shuffle(items)
    size = -(-len(items) // draw(st.integers(1, 6)))
    return [(batch, draw(st.booleans())) for batch in chunked(items, size)]


@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(deliveries())
def test_any_delivery_of_line_items_gives_the_graph_of_the_model(graph, batches):
    query(graph, "MATCH (n) DETACH DELETE n")
    items = [item for batch, _ in batches for item in batch]
    written = known = 0
    for batch, crashes in batches:
        outcomes = (writer.append if crashes else writer.write)(graph, batch, NOW).outcomes
        written, known = written + outcomes.written, known + outcomes.known
    replay = writer.write(graph, batches[-1][0], NOW).outcomes

    assert_purchases_are(graph, items)
    assert written == len({(i.user_id, i.product_id, i.receipt_id) for i in items})
    assert (written + known, replay.written) == (len(items), 0)


def test_four_writers_with_the_same_items_count_each_once(graph):
    dice = random.Random(1)
    items = [
        line(
            dice.randrange(120),
            dice.randrange(100),
            **{field: dice.choice(values) for field, values in CHOICES.items()},
        )
        for _ in range(300)
    ] + [line(number, number) for number in range(70)]

    def write_shuffled(seed):
        batches = chunked(random.Random(seed).sample(items, len(items)), 50)
        return sum(writer.write(graph, batch, NOW).outcomes.written for batch in batches)

    with ThreadPoolExecutor(4) as pool:
        written = sum(pool.map(write_shuffled, range(4)))

    assert_purchases_are(graph, items)
    assert written == len({(i.user_id, i.product_id, i.receipt_id) for i in items})


def test_an_earlier_copy_of_a_pairs_only_purchase_moves_its_last_time_too(graph):
    copies = [line("r1", 2), line("r1", 1)]
    for copy in copies:
        writer.write(graph, [copy], NOW)

    assert_purchases_are(graph, copies)
