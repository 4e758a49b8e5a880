"""Made-up Play traffic, as unruly as the real kind, with the totals that it must produce.

The totals are counted as the story is invented, and owe nothing to the parser or the writer.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Any, NamedTuple

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queue

USER_PREFIX = "demo-"
FEATURED_USER = f"{USER_PREFIX}001"
"""Has a game of each status, and one with more milestones than the arrays hold."""

GAMES = (
    ("com.example.solitaire", "Solitaire Safari", "Card"),
    ("com.example.merge", "Merge Meadow", "Puzzle"),
    ("com.example.kingdom", "Coin Kingdom", "Strategy"),
    ("com.example.words", "Word Harbor", "Word"),
    ("com.example.bingo", "Bingo Breeze", "Casino"),
    ("com.example.farm", "Pocket Farm", "Simulation"),
)
_FEATURED_GAMES = (("active", 60), ("completed", 12), ("expired", 3))
_STATUSES = ("active", "active", "active", "completed", "expired")
POINTS = (10, 25, 50, 50, 100, 250, 500)
OFFER = timedelta(days=30)
_SHARE_LATE = 0.1
_SHARE_REPEATED = 0.1

EventBody = dict[str, object]


class Post(NamedTuple):
    """What a publisher hands to SNS."""

    body: str
    event_type: str

    @property
    def event(self) -> dict[str, Any]:
        return dict(json.loads(self.body))


class ExpectedEdge(NamedTuple):
    times: int
    total_points: int
    status: str


@dataclass
class Traffic:
    posts: list[Post] = field(default_factory=list)
    bad_posts: list[Post] = field(default_factory=list)
    """Those of the posts that become dead letters."""
    outcomes: Outcomes = field(default_factory=Outcomes)
    edges: dict[tuple[str, str], ExpectedEdge] = field(default_factory=dict)
    """By user and game."""
    late: int = 0
    """Events that were held back until after all the punctual ones."""


def user_id_of(number: int) -> str:
    return f"{USER_PREFIX}{number:03}"


def generate(seed: int, now: datetime, players: int) -> Traffic:
    random = Random(seed)
    traffic = Traffic()
    events: list[EventBody] = []
    for number in range(1, players + 1):
        user_id = user_id_of(number)
        stories = [(random.choice(_STATUSES), random.randint(1, 12)) for _ in range(3)]
        chosen = _FEATURED_GAMES if user_id == FEATURED_USER else stories[: random.randint(1, 3)]
        for game, (status, times) in zip(random.sample(GAMES, 3), chosen, strict=False):
            points = random.choices(POINTS, k=times)
            days_ago = random.uniform(35, 80) if status == "expired" else random.uniform(3, 25)
            installed = now - timedelta(days=days_ago)
            until = min(now, installed + OFFER)
            events += story(random, user_id, game, installed, until, points, status == "completed")
            traffic.edges[user_id, game[0]] = ExpectedEdge(times, sum(points), status)

    events.sort(key=lambda event: str(event["timestamp"]))
    punctual: list[Post] = []
    late: list[Post] = []
    for event in events:
        (late if random.random() < _SHARE_LATE else punctual).append(_post(event))
    traffic.posts = punctual + random.sample(late, len(late))
    traffic.late = len(late)

    repeats = random.sample(traffic.posts, int(len(events) * _SHARE_REPEATED))
    others = [_post({**event, "eventType": "APP_OPENED"}) for event in random.sample(events, 5)]
    bad = traffic.bad_posts = _bad_posts(next(event for event in events if "points" in event))
    for post in repeats + others + bad:
        traffic.posts.insert(random.randrange(len(traffic.posts)), post)
    traffic.outcomes = Outcomes(
        written=len(events), known=len(repeats), ignored=len(others), rejected=len(bad)
    )
    return traffic


def as_messages(posts: Sequence[Post]) -> list[Message]:
    """As SNS would deliver them, stamped with this moment."""
    now = utc_now()
    return [sns.wrap(post.body, post.event_type, now) for post in posts]


def publish(queue: Queue, posts: Sequence[Post]) -> None:
    if refusals := queue.send(as_messages(posts)):
        raise PlayGraphError(f"The queue refused the demo's traffic: {refusals[0].reason}")


def story(
    random: Random,
    user_id: str,
    game: tuple[str, str, str],
    installed: datetime,
    until: datetime,
    points: Sequence[int],
    is_completed: bool,
) -> list[EventBody]:
    """An install, and a milestone for each of `points` between then and `until`."""
    app_id, app_name, app_category = game
    pair = {"userId": user_id, "appId": app_id}
    pair |= {"appName": app_name, "platform": "android", "appCategory": app_category}
    install: EventBody = {
        "eventType": "APP_INSTALL",
        **pair,
        "timestamp": iso(installed),
        "expiresAt": iso(installed + OFFER),
    }
    moments = sorted(installed + (until - installed) * random.random() for _ in points)
    milestones: list[EventBody] = [
        {
            "eventType": "POINTS_AWARDED",
            **pair,
            "transactionId": f"{random.getrandbits(64):016x}",
            "points": earned,
            "timestamp": iso(moment),
        }
        for earned, moment in zip(points, moments, strict=True)
    ]
    if is_completed:
        milestones[-1]["completed"] = True
    return [install, *milestones]


def _bad_posts(milestone: EventBody) -> list[Post]:
    whole = _post(milestone)
    return [
        whole._replace(body=whole.body[:60]),
        _post({name: value for name, value in milestone.items() if name != "userId"}),
        _post({**milestone, "points": -50}),
        _post({**milestone, "timestamp": "yesterday"}),
    ]


def _post(event: EventBody) -> Post:
    return Post(json.dumps(event), str(event["eventType"]))
