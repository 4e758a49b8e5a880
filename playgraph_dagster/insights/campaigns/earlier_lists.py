"""Takes into a campaign a list with a holdout that was saved before campaigns had a record."""

from collections.abc import Collection
from datetime import datetime

import pyarrow as pa

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.audiences import withdrawing
from playgraph_dagster.insights.campaigns import record
from playgraph_dagster.insights.campaigns.lists import LISTED, ListFiles
from playgraph_dagster.insights.campaigns.record import Campaign
from playgraph_dagster.snapshots import layout, marker
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.storage.store import Store


def campaign_saved_to(outputs: Store, files: ListFiles) -> Campaign | None:
    """The last one, if any record knows the place."""
    names = [files.stem.rpartition("/")[2]] if files.is_daily else record.names(outputs)
    campaigns = filter(None, (record.describe(outputs, name) for name in names))
    saved = (campaign for campaign in campaigns if files.place in campaign.lists)
    return max(saved, key=lambda campaign: campaign.lists[files.place], default=None)


def take_in(
    database: Database, outputs: Store, files: ListFiles, name: str, erased: Collection[str]
) -> bool:
    """Adds both groups to the table `members`, and says whether there was such a list."""
    if not files.present(held_out=True) or campaign_saved_to(outputs, files):
        return False
    for held_out in (True, False):
        for file in files.present(held_out):
            database.create("listed_before", LISTED)
            for batch in files.read(file.path):
                database.insert("listed_before", pa.table(record.without_erased(batch, erased)))
            if held_out and (mailed := database.rows("campaigns/clashes")[0]["users"]):
                raise PlayGraphError(
                    f"{files.store.address(file.path)} holds out {mailed:,} user(s) whom the "
                    f"campaign {name} addresses. Give this list a campaign of its own: another "
                    "--campaign, or another name in PLAYGRAPH_AUDIENCES."
                )
            at_ms = to_ms(_snapshot_before(outputs, file.written_at))
            database.run("campaigns/take_in", name=name, held_out=held_out, at_ms=at_ms)
    return True


def take_in_daily(database: Database, outputs: Store, erased: Collection[str]) -> None:
    """All of them, before their files are removed. The caller holds the lock."""
    for name in withdrawing.names_with_holdouts(outputs):
        files = ListFiles.daily(outputs, name)
        if not campaign_saved_to(outputs, files):
            campaign = record.describe(outputs, name) or Campaign(name=name)
            record.load(database, outputs, name, erased)
            take_in(database, outputs, files, campaign.name, erased)
            campaign.lists[files.place] = utc_now()
            record.store(database, outputs, campaign)


def _snapshot_before(outputs: Store, written_at: datetime) -> datetime:
    moments = map(layout.moment_of, marker.complete_ids(outputs))
    return max((moment for moment in moments if moment <= written_at), default=written_at)
