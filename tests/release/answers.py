"""The questions that the release and today's code are both asked, and how answers are compared."""

import math
from operator import itemgetter
from pathlib import Path

from tests.support.command_line import run_command

RECORDED = Path(__file__).resolve().parent / "recorded"
AT = "2025-03-15T12:00:00Z"
OFFSETS_KEY = "playgraph/receipts"
RECOMMEND = "recommend --user u5"

QUERIES = [
    "games",
    RECOMMEND,
    "as-of --user u0 --at 2025-02-03T00:00:00Z",
    *(
        f"{query} --at {AT}"
        for query in (
            "play-graph --user u0",
            "play-graph --user u1",
            "active-games --user u0",
            "as-of --user u0",
            "top-players --game Chess",
            "overlap --game Chess --retailer Aldi",
            "high-engagement --threshold 0.1",
            "repurchase-candidates",
            "profile --user u0",
        )
    ),
]

# These depend on when the graph was written.
_READ_THE_CLOCK = {"play_engagement", "repurchase_likelihood", "created_at", "last_updated_at"}
_KEYS = {
    "User": ["user_id"],
    "Game": ["app_id"],
    "Product": ["product_id"],
    "Category": ["category_id"],
    "Retailer": ["retailer_id"],
    "Community": ["community_id"],
    "ArchivedMilestone": ["user_id", "app_id", "transaction_id"],
    "ArchivedPurchase": ["user_id", "product_id", "receipt_id"],
}


def answer(*arguments):
    result = run_command(*arguments, "--json")
    assert result.exit_code == 0, result.stderr + result.stdout
    return result.json


def query_answers():
    return {
        query: recommended() if query == RECOMMEND else answer("query", *query.split())
        for query in QUERIES
    }


def recommended(*options):
    """While the recorded games were live, and without the most played that now fill the list."""
    rows = answer("query", *RECOMMEND.split(), "--at", AT, *options)
    return [row for row in rows if row["because_of"]]


def still_given(queries):
    """The recorded answers as CHANGELOG.md leaves them.

    It withdraws `also-buy` and `is_sample`, and gives `repurchase-candidates` another order.
    """
    given = {
        query: [{name: value for name, value in row.items() if name != "is_sample"} for row in rows]
        for query, rows in queries.items()
        if not query.startswith("also-buy")
    }
    candidates = given[f"repurchase-candidates --at {AT}"]
    candidates.sort(key=itemgetter("user_id", "product_id"))
    candidates.sort(key=itemgetter("times", "last"), reverse=True)
    return given


def load(name):
    """Ingest one pair of the recorded source files."""
    return {
        "play": answer("ingest", RECORDED / f"{name}-events.jsonl"),
        "purchases": answer("purchases", "ingest", RECORDED / f"{name}-purchases.csv"),
    }


def documented(dumped):
    """A dump's documented nodes and edges by id, without bookkeeping or what reads the clock."""

    def name(node):
        label = next((label for label in node["labels"] if label in _KEYS), None)
        return label and " ".join([label, *(node["properties"][key] for key in _KEYS[label])])

    names = [name(node) for node in dumped["nodes"]]
    named = [(name, node) for name, node in zip(names, dumped["nodes"], strict=True) if name]
    named += [
        (f"({names[r['from']]})-[{r['type']}]->({names[r['to']]})", r)
        for r in dumped["relationships"]
        if names[r["from"]] and names[r["to"]]
    ]
    # A list of pairs, so that an extra or doubled node is a difference too.
    return [
        [
            name,
            {k: v for k, v in it["properties"].items() if k[0] != "_" and k not in _READ_THE_CLOCK},
        ]
        for name, it in sorted(named, key=lambda pair: pair[0])
    ]


def differences(released, today, path=""):
    """Where today's value does not say all that the release's did. New keys are fine."""
    if isinstance(released, dict) and isinstance(today, dict):
        return [
            difference
            for key, value in released.items()
            for difference in (
                differences(value, today[key], f"{path}/{key}")
                if key in today
                else [f"{path}/{key} is gone"]
            )
        ]
    if isinstance(released, list) and isinstance(today, list):
        if len(released) != len(today):
            return [f"{path} had {len(released)} entries, and has {len(today)}"]
        return [
            difference
            for place, pair in enumerate(zip(released, today, strict=True))
            for difference in differences(*pair, f"{path}/{place}")
        ]
    is_same = type(released) is type(today) and (
        math.isclose(released, today) if isinstance(released, float) else released == today
    )
    return [] if is_same else [f"{path} was {released!r}, and is {today!r}"]
