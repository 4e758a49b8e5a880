"""Takes into a campaign a list with a holdout that was saved before campaigns had a record."""

from collections.abc import Collection
from datetime import datetime

import pyarrow as pa

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.campaigns import record
from playgraph_dagster.insights.campaigns.lists import LISTED, ListFiles
from playgraph_dagster.insights.campaigns.record import Campaign, SavedList
from playgraph_dagster.snapshots import layout, marker
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.storage.store import Store


def campaigns_saved_to(outputs: Store, files: ListFiles) -> list[Campaign]:
    """The last one first."""
    names = [files.stem.rpartition("/")[2]] if files.is_daily else record.names(outputs)
    campaigns = filter(None, (record.describe(outputs, name) for name in names))
    saved = (campaign for campaign in campaigns if files.place in campaign.lists)
    return sorted(saved, key=lambda campaign: campaign.lists[files.place].at, reverse=True)


def is_unrecorded(outputs: Store, files: ListFiles) -> bool:
    return bool(files.present(held_out=True)) and not campaigns_saved_to(outputs, files)


def take_in(
    database: Database,
    outputs: Store,
    files: ListFiles,
    campaign: Campaign,
    erased: Collection[str],
) -> None:
    """Adds both groups to the table `members`. Their sizes give the campaign its share."""
    database.create("listed_before", LISTED)
    so_far = {}
    for held_out in (True, False):
        for file in files.present(held_out):
            for batch in files.read(file.path):
                database.insert("listed_before", pa.table(record.without_erased(batch, erased)))
            if held_out and (mailed := database.rows("campaigns/clashes")[0]["users"]):
                raise PlayGraphError(
                    f"{files.store.address(file.path)} holds out {mailed:,} user(s) whom the "
                    f"campaign {campaign.name} addresses. Give this list a campaign of its own: "
                    "another --campaign, or another name in PLAYGRAPH_AUDIENCES."
                )
            at_ms = to_ms(_snapshot_before(outputs, file.written_at))
            database.run("campaigns/take_in", name=campaign.name, held_out=held_out, at_ms=at_ms)
        so_far[held_out] = len(database.connection.table("listed_before"))
    held, listed = so_far.values()
    share = round(100 * held / listed, 4) if held < listed else 0
    database.run("campaigns/give_share", holdout=share)
    campaign.holdout = campaign.holdout or share


def take_in_daily(database: Database, outputs: Store, name: str, erased: Collection[str]) -> None:
    """Before its files are removed. The caller holds the lock."""
    if is_unrecorded(outputs, files := ListFiles.daily(outputs, name)):
        campaign = record.describe(outputs, name) or Campaign(name=name)
        record.load(database, outputs, name, erased)
        take_in(database, outputs, files, campaign, erased)
        campaign.lists[files.place] = SavedList(at=utc_now(), audience=None)
        record.store(database, outputs, campaign)


def _snapshot_before(outputs: Store, written_at: datetime) -> datetime:
    moments = map(layout.moment_of, marker.complete_ids(outputs))
    return max((moment for moment in moments if moment <= written_at), default=written_at)
