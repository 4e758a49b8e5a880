"""Every campaign's result at the snapshot's moment. It names no user."""

from playgraph_dagster.clock import iso
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.insights.campaigns import record
from playgraph_dagster.insights.settings import CAMPAIGN_DAYS
from playgraph_dagster.records.documents import Document
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.views import Views


def campaigns(views: Views, snapshot: Snapshot) -> Document:
    names = record.names(views.outputs)
    erased = views.erased_in(snapshot) if names else set()
    results = [_result(views, snapshot, name, erased) for name in names]
    return {"at": iso(snapshot.at), "days": CAMPAIGN_DAYS, "campaigns": results}


def _result(views: Views, snapshot: Snapshot, name: str, erased: set[str]) -> Document:
    from playgraph_dagster.insights.campaigns.results import compare  # SciPy is slow to import.

    try:
        result = compare(views.database, views.outputs, name, erased, snapshot.at)
    except OutageError:
        raise
    except PlayGraphError as error:  # A damaged record stops its own list, and not all the records.
        return {"campaign": name, "outcomes": [], "remarks": [str(error)]}
    return {"campaign": result.campaign, "outcomes": result.rows, "remarks": result.remarks}
