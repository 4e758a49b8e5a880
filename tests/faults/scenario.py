"""The traffic of every fault test, and the ending that each must reach."""

import random

from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.sources.messages import Message
from tests.support.play_model import assert_graph_is, day, install, milestone
from tests.support.streaming import as_message

BAD_BODY = "{not json"


def history(seed):
    """Installs and milestones of a few pairs, one of them past the cap."""
    chance = random.Random(seed)
    events = [install(day(0), expires=day(20), user=f"u{n}") for n in range(5)]
    for n in range(130):
        user = "u0" if n % 2 else f"u{chance.randrange(8)}"
        events.append(milestone(f"{seed}-{n}", day(chance.randrange(40)), n, user, app_name="Go"))
    return events


def send(queues, events):
    """Shuffled, a tenth of them twice, and one bad message among them."""
    messages = [*map(as_message, events + events[::10]), Message(BAD_BODY)]
    random.Random(0).shuffle(messages)
    assert queues.main.send(messages) == []


def assert_nothing_lost(graph, queues, events):
    assert_graph_is(graph, events)
    assert queues.main.depth().total == 0
    letters = dead_letters.peek(queues.dead_letters).letters
    assert {letter.original.body for letter in letters} == {BAD_BODY}
