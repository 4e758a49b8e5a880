import json
from pathlib import Path

import pytest

from tests.support.published import INSTALL, MILESTONE, without


@pytest.fixture
def capture():
    events = [
        MILESTONE | {"appName": "[red]Go\x1b[2J"},
        INSTALL | {"offerEnd": "2026-04-01"},
        {"eventType": "STREAK"},
        without(MILESTONE, "userId"),
    ]
    Path("capture.jsonl").write_text("\n".join(map(json.dumps, events)))
    return "capture.jsonl"


def test_a_dry_run_shows_what_would_be_read_without_a_database(cli, capture):
    result = cli("ingest", "--dry-run", capture)
    assert result.exit_code == 1
    assert "2026-03-01T12:00:00Z" in result.stdout
    assert "[red]Go\\x1b[2J" in result.stdout
    assert result.stderr.splitlines() == [
        "capture.jsonl:4: userId is missing",
        "Ignored: event type STREAK (1)",
        "Unknown fields, skipped: offerEnd (1)",
        "Installs without expiry: 1",
        "Dry run: nothing was written.",
    ]


def test_a_dry_run_as_json(cli, capture):
    report = cli("ingest", "--dry-run", "--json", capture).json
    assert [sample["transaction_id"] for sample in report.pop("samples")] == ["t1", "install"]
    assert report == {
        "written": 0,
        "known": 0,
        "valid": 2,
        "ignored": 1,
        "rejected": 1,
        "conflicts": 0,
        "conflict_examples": [],
        "installs_without_expiry": 1,
        "ignored_by_rule": {"event type STREAK": 1},
        "unknown_fields": {"offerEnd": 1},
    }


def test_an_empty_file_is_pointed_out(cli):
    Path("empty.csv").touch()
    result = cli("ingest", "--dry-run", "empty.csv")
    assert result.exit_code == 0
    assert "empty.csv holds no records" in result.stderr


@pytest.mark.parametrize(("path", "cause"), [("nope.csv", "No such file"), (".", "Is a directory")])
def test_a_path_that_is_no_file_cannot_run(cli, path, cause):
    result = cli("ingest", "--dry-run", path)
    assert result.exit_code == 2
    assert f"Cannot read {path}: {cause}" in result.stderr
