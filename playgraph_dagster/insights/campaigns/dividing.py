"""Divides the table `audience` into those to address and those held out, and saves both."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field

import pyarrow as pa

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.insights.audiences.building import BuiltAudience
from playgraph_dagster.insights.campaigns import earlier_lists, record
from playgraph_dagster.insights.campaigns.lists import ListFiles
from playgraph_dagster.insights.campaigns.record import Campaign, SavedList
from playgraph_dagster.snapshots.asking import OpenSnapshot
from playgraph_dagster.snapshots.database import statement
from playgraph_dagster.storage.store import Store


@dataclass
class Division:
    campaign: str | None
    counts: dict[str, int]
    """`users` to address, those `held_out`, and the audience's own counts."""
    remarks: list[str]
    files: dict[str, str] = field(default_factory=dict)


def divide(
    built: BuiltAudience,
    outputs: Store,
    files: ListFiles | None,
    name: str | None = None,
    holdout: float | None = None,
) -> Division:
    """Without `files` it only looks. Without `holdout`, a campaign keeps its last share.

    An audience that is saved where it was saved for a campaign goes on with that campaign.
    """
    opened, database = built.opened, built.opened.database
    if name is None and files:
        saved = earlier_lists.campaigns_saved_to(outputs, files)
        name = next((c.name for c in saved if c.lists[files.place].audience == built.name), None)
    if name is None and not (holdout or (files and earlier_lists.is_unrecorded(outputs, files))):
        return _without_campaign(built, outputs, files)

    name = built.name if name is None else name
    with outputs.lock() if files else nullcontext():
        campaign = record.describe(outputs, name) or Campaign(name=name.strip())
        record.load(database, outputs, name, opened.erased)
        if files and earlier_lists.is_unrecorded(outputs, files):
            earlier_lists.take_in(database, outputs, files, campaign, opened.erased)
        campaign.holdout = campaign.holdout if holdout is None else holdout
        _enter(built, campaign)
        division = _counted(built, campaign.name)
        if files:
            campaign.lists[files.place] = SavedList(at=utc_now(), audience=built.name)
            has_holdout = bool(campaign.holdout or division.counts["held_out"])
            division.files = _save(opened, outputs, files, campaign, has_holdout)
            division.remarks.append(_what_it_can_show(opened, campaign))
    return division


def rows(opened: OpenSnapshot, held_out: bool = False) -> Iterator[pa.RecordBatch]:
    """Of the last division. The first batch is empty, and has the columns."""
    return opened.batches(statement("campaigns/rows"), held_out=held_out)


def _without_campaign(built: BuiltAudience, outputs: Store, files: ListFiles | None) -> Division:
    opened = built.opened
    record.load(opened.database, outputs, built.name, opened.erased)
    held_out = _counted(built, None).counts["held_out"]
    opened.database.create("members", record.MEMBERS)
    division = _counted(built, None)
    if held_out:
        division.remarks.append(
            f"This list is no campaign, so it has {held_out:,} user(s) who are held out of the "
            f"campaign {built.name}. To keep them out, name that with --campaign."
        )
    if files:
        with files.store.writing(path := files.path(held_out=False)) as file:
            files.write(file, rows(opened))
        files.store.delete([files.path(held_out=True)])  # It is of another list, and on record.
        division.files = {"file": files.store.address(path)}
    return division


def _enter(built: BuiltAudience, campaign: Campaign) -> None:
    database = built.opened.database
    own = database.connection.table("audience").columns
    items = (name if name in own else f"NULL AS {name}" for name in ("app_id", "product_id"))
    database.view("entering", "audience", "user_id", *items)
    database.run(
        "campaigns/enter",
        name=campaign.name,
        salt=f"{record.key_of(campaign.name)} ",
        holdout=campaign.holdout,
        at_ms=to_ms(built.opened.snapshot.at),
        games=built.games,
        product=built.product,
    )


def _counted(built: BuiltAudience, campaign: str | None) -> Division:
    (counts,) = built.opened.database.rows("campaigns/counts")
    return Division(campaign, counts | built.left_out, list(built.warnings))


def _save(
    opened: OpenSnapshot, outputs: Store, files: ListFiles, campaign: Campaign, has_holdout: bool
) -> dict[str, str]:
    """The list appears last, so nobody is addressed who is not on record."""
    store, path, apart = files.store, files.path(held_out=False), files.path(held_out=True)
    with store.writing(path) as file:
        files.write(file, rows(opened))
        record.store(opened.database, outputs, campaign)
        if has_holdout:
            with store.writing(apart) as second:
                files.write(second, rows(opened, held_out=True))
        else:
            store.delete([apart])
    paths = {"file": path, "holdout_file": apart} if has_holdout else {"file": path}
    return {name: store.address(each) for name, each in paths.items()}


def _what_it_can_show(opened: OpenSnapshot, campaign: Campaign) -> str:
    (size,) = opened.database.rows("campaigns/size")
    treated, held_out = size["members"] - size["held_out"], size["held_out"]
    if not (treated and held_out):
        return f"The campaign {campaign.name} lacks one of its two groups, so it cannot be judged."
    from playgraph_dagster.insights.campaigns.intervals import detectable_share  # SciPy is slow.

    rise = detectable_share(0.1, treated, held_out)
    shown = f"can show a rise of {100 * rise:.2g} points or more" if rise else "is too few to tell"
    return (
        f"The campaign {campaign.name} has {treated:,} treated and {held_out:,} held out. If one "
        f"in ten would respond anyway, that {shown}."
    )
