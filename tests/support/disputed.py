"""Play histories full of what used to depend on order: copies, renewals and partial reversals."""

from dataclasses import replace

from playgraph_dagster.play.events import WHOLE_GAME, by_hand
from tests.support.play_model import day, install, milestone, ms, reverse

USERS = ["u1", "u2", "\U0001f3b2"]
DAYS = 60


def disputed_history(dice, pairs=4):
    """Whole days, so that times tie across the border of the archive."""
    events = []
    for user, game in dice.sample([(u, g) for u in USERS for g in ("g1", "g2")], pairs):
        pair, count = {"user": user, "game": game}, dice.choice([0, 2, 49, 50, 51, 70, 120])

        def moment():
            return day(dice.randrange(DAYS))

        def expiry(at):
            return at + (day(dice.choice([3, 9, 400])) - day(0))

        events += [install(at := moment(), expiry(at), **pair) for _ in range(dice.randrange(4))]
        ids = [str(dice.randrange(count + 2)) for _ in range(12)]  # Some never come.
        for n in range(count):
            event = milestone(n, moment(), dice.choice([0, 300, 900]), **pair)
            is_disputed = str(n) in ids or dice.random() < 0.4
            copies = [event] + [
                replace(
                    event,
                    at_ms=dice.choice([event.at_ms, event.at_ms - 5_000, ms(moment())]),
                    points=dice.choice([event.points, 200, 900]),
                )
                for _ in range(dice.randint(1, 2) * is_disputed)
            ]
            for copy in copies:
                copy.completed = str(n) in ids[:2] and dice.random() < 0.3
                if dice.random() < 0.03:
                    copy.expires_at_ms = copy.at_ms + 5 * 86_400_000
            events += copies
        events += [
            reverse(id, moment(), **pair, reason=dice.choice([None, "a", "b"]), points=points)
            for id in ids[:8]
            for points in dice.sample([0, -100, 200, 300, 900, 5000], dice.randint(1, 2))
        ]
        for made_ms, id in enumerate([*ids[6:] * 2, WHOLE_GAME], 1):
            events.append(by_hand(user, game, id, made_ms, dice.choice([None, ms(day(DAYS - 9))])))
    return events
