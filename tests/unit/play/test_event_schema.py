import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from playgraph_dagster.play.models import json_schema
from tests.support.published import INSTALL, MILESTONE, parsed, without

DOCS = Path(__file__).parents[3] / "docs"
PUBLISHED = json.loads((DOCS / "play-event.schema.json").read_text())
DOCUMENTED = re.findall(r'^\{"eventType".*?\}', (DOCS / "events.md").read_text(), re.M | re.S)


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(PUBLISHED)
    assert json_schema() == PUBLISHED, (
        "Run: python -m playgraph_dagster.play.models > docs/play-event.schema.json"
    )


def test_the_documented_examples_are_valid():
    events = [json.loads(example) for example in DOCUMENTED]
    assert len(parsed(*events).events) == len(events) == 2
    assert all(map(Draft202012Validator(PUBLISHED).is_valid, events))


@pytest.mark.parametrize(
    ("event", "is_valid"),
    [
        (MILESTONE | {"userId": 7, "points": 2**31 - 1, "timestamp": 1772366400}, True),
        (MILESTONE | {"appId": "x" * 256, "appName": None, "completed": True, "new": 1}, True),
        (INSTALL | {"expiresAt": ""}, True),
        *((without(MILESTONE, name), False) for name in MILESTONE),
        *((without(INSTALL, name), False) for name in INSTALL),
        *((MILESTONE | {"points": points}, False) for points in (-1, 2**31, 1.5, True)),
        *((MILESTONE | {"userId": user}, False) for user in (" ", "x" * 257, 1.5, {})),
        (MILESTONE | {"transactionId": "install"}, False),
        (MILESTONE | {"appName": "x" * 1025}, False),
        (MILESTONE | {"timestamp": ""}, False),
        (MILESTONE | {"eventType": "STREAK"}, False),
    ],
)
def test_schema_and_parser_agree(event, is_valid):
    assert Draft202012Validator(PUBLISHED).is_valid(event) is is_valid
    assert bool(parsed(event).events) is is_valid
