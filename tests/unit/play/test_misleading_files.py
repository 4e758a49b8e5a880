"""Files that could be read as something else without any error."""

import json

import pytest

HEADER = "eventType,userId,appId,transactionId,timestamp,points,appName\n"
EVENT = {"eventType": "APP_INSTALL", "userId": "u", "appId": "g", "timestamp": "2026-03-01"}


@pytest.fixture
def dry_run(cli, tmp_path):
    def dry_run(name, text):
        (tmp_path / name).write_text(text)
        return cli("ingest", "--dry-run", "--json", name)

    return dry_run


def test_an_unquoted_comma_before_a_blank_last_field_is_rejected(dry_run):
    result = dry_run("a.csv", HEADER + "POINTS_AWARDED,u,g,t,2026-03-01,1,250,\n")

    assert (result.json["valid"], result.json["rejected"]) == (0, 1)


def test_joined_files_may_order_their_columns_differently(dry_run):
    first = "eventType,userId,appId,timestamp\nAPP_INSTALL,ann,chess,2026-03-01\n"
    second = "EventType,appId,userId,timestamp\nAPP_INSTALL,chess,bob,2026-03-01\n"

    result = dry_run("a.csv", first + second).json

    assert (result["valid"], result["ignored"]) == (2, 0)
    assert [sample["user_id"] for sample in result["samples"]] == ["ann", "bob"]


@pytest.mark.parametrize("shape", ["{0}{{broken}}{0}{0}", '{{"events": [{0},{{broken}},{0}]}}'])
def test_a_rejection_says_that_the_rest_of_its_line_went_with_it(dry_run, shape):
    result = dry_run("a.json", shape.format(json.dumps(EVENT)))

    assert "after it on this line were not read" in result.stderr


def test_a_compact_time_is_not_taken_for_milliseconds(dry_run):
    result = dry_run("a.json", json.dumps({**EVENT, "expiresAt": "20260329080000"}))

    assert "YYYYMMDDhhmmss" in result.stderr
