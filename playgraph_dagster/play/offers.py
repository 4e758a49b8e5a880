"""The expiries that a pair's events have given. At any moment, the latest one so far holds."""

from collections.abc import Iterable, Sequence

from playgraph_dagster.play.steps import rises

Offers = tuple[tuple[int, int], ...]
"""When each expiry was given, and the expiry, in epoch milliseconds. Oldest first."""

UNDATED = 0
"""Stands for the time of an expiry that graph format 1 or 2 stored, which holds at any moment."""


def stored(
    given_ms: Sequence[int] | None, until_ms: Sequence[int] | None, expires_ms: int | None
) -> Offers:
    """From an edge's `_offered_at_ms`, `_offered_until_ms` and `expires_at`."""
    offers = tuple(zip(given_ms or (), until_ms or (), strict=True))
    if offers and not type(offers[0][0]) is type(offers[0][1]) is int:
        raise TypeError
    if expires_ms is None or (until_ms and expires_ms <= max(until_ms)):
        return offers
    return joined(offers, [(UNDATED, expires_ms)])


def joined(held: Offers, given: Iterable[tuple[int, int]]) -> Offers:
    """An undated expiry stays until an event gives that very expiry, and so dates it."""
    offers = {*held, *given}
    if len(offers) == 1:  # Most pairs have one offer.
        return tuple(offers)
    dated = [offer for offer in offers if offer[0] != UNDATED]
    undated = {until for _, until in offers} - {until for _, until in dated}
    return (*([(UNDATED, max(undated))] if undated else []), *rises(dated))


def as_lists(offers: Offers) -> tuple[list[int] | None, list[int] | None]:
    """An undated expiry alone needs none, so that edge stays as its format left it."""
    if not offers or offers[-1][0] == UNDATED:
        return None, None
    return [at_ms for at_ms, _ in offers], [until_ms for _, until_ms in offers]


def latest_expiry(offers: Offers) -> int | None:
    return max([until_ms for _, until_ms in offers]) if offers else None
