"""A value that events can only raise, such as an offer's expiry, with the time of each rise.

Keeping the rises, and not only the highest value, is what lets a read answer for a past moment.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

Step = TypeVar("Step", bound=tuple[Any, ...])
"""It starts with epoch milliseconds and the value given then."""


def rises(steps: Iterable[Step]) -> list[Step]:
    """Those that give more than all before them, oldest first, whatever order they came in."""
    kept: list[Step] = []
    for step in sorted(steps, key=lambda step: (step[0], -step[1], *step[2:])):
        if not kept or step[1] > kept[-1][1]:
            kept.append(step)
    return kept
