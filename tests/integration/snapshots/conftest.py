import pytest

from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots import changed


@pytest.fixture
def outputs():
    return open_records("out")


@pytest.fixture(autouse=True)
def _only_the_change_log(request, monkeypatch):
    """The rolling share would read all of a small graph, and hide whatever the log misses."""
    if "rolling_share" not in request.node.name:
        monkeypatch.setattr(changed.ChangedRows, "add_rolling_share", lambda *_: {})
