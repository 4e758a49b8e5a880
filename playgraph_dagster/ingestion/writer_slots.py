"""Lets an erasure wait for the writers who are at work, under whichever account they run.

A writer's transaction holds one of many locks, its slot, and the erasure takes each in turn.
"""

import itertools
import secrets

from more_itertools import chunked

from playgraph_dagster.graph.client import Graph, Transaction

# So many that two writers seldom meet. When they do, one waits for the other's commit.
_SLOTS = 1024
_TAKEN_AT_ONCE = 32
_turns = itertools.count(secrets.randbelow(_SLOTS))


def take(transaction: Transaction) -> None:
    """Call this before asking who has been erased."""
    transaction.run("erasure/lock_slots", slots=[next(_turns) % _SLOTS])


def wait_for_writers(graph: Graph) -> None:
    """Returns once every transaction that held a slot at the call has ended."""
    for slots in chunked(range(_SLOTS), _TAKEN_AT_ONCE):
        graph.write("erasure/lock_slots", slots=slots)
