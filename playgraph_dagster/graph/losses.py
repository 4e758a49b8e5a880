"""What a person has given up on purpose, by a reset or a repair, so that a build may lack it."""

import hashlib
import json
from collections.abc import Iterable

from playgraph_dagster.graph.client import Graph, Transaction

Holding = tuple[str, str]
"""A user's id, and that of a game or product. Accepting its loss covers all that pair's events."""

VISITS = ""
"""In place of a game or product: the user's visits."""
ANY_PRODUCT = "any product"
"""For a purchase edge that is gone whole, so that nothing says which product it led to."""
ALL_OF_PLAY: Holding = ("", "")


def accept(transaction: Transaction, holdings: Iterable[Holding]) -> None:
    """Call it last in the transaction that gives them up, since all callers share its lock."""
    if keys := sorted(set(map(_key, holdings))):
        transaction.run("losses/accept", keys=keys)


def last_number(graph: Graph) -> int:
    return int(graph.read("losses/last")[0]["number"])


def accepted_since(graph: Graph, number: int, holdings: Iterable[Holding]) -> set[Holding]:
    """Those of them that were given up after `last_number` was `number`."""
    by_key = {_key(holding): holding for holding in holdings}
    found = graph.read("losses/since", keys=list(by_key), after=number)[0]["keys"]
    return {by_key[key] for key in found}


def _key(holding: Holding) -> str:
    """A digest, so that it need not be found again when the user is erased."""
    return hashlib.sha256(json.dumps(holding).encode()).hexdigest()
