import pytest

from playgraph_dagster.sources import sqs


@pytest.fixture
def quick_polls(monkeypatch):
    """The local queue answers a short poll exactly, which saves a second for each receive."""
    monkeypatch.setattr(sqs, "_POLL_SECONDS", 0)
