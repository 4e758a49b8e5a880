"""Did a campaign work? Its two groups, compared over the days after each user's own entry."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches

from scipy.stats import binomtest

from playgraph_dagster.clock import DAY_MS, to_ms
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Row
from playgraph_dagster.insights.campaigns import intervals, record
from playgraph_dagster.insights.campaigns.intervals import Group
from playgraph_dagster.insights.settings import CAMPAIGN_DAYS
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.storage.store import Store

OUTCOMES = ("played", "points", "bought", "visits", "played_game", "bought_product")

_AMOUNTS = ("points", "visits")
_OF_EVERYBODY = OUTCOMES[:4]
# Sizes this unlikely are a fault, even though a daily campaign is tested every day.
_UNLIKELY = 0.001


@dataclass(frozen=True)
class CampaignResult:
    campaign: str
    days: int
    rows: list[Row]
    """One for each outcome."""
    remarks: list[str]


def sizes(database: Database, outputs: Store, erased: Collection[str]) -> list[Row]:
    """A row for each campaign."""
    rows = []
    for name in record.names(outputs):
        campaign = _load(database, outputs, name, erased)
        (size,) = database.rows("campaigns/size")
        del size["drawn"], size["drawn_held_out"], size["due_held_out"]
        rows.append({"campaign": campaign.name, "holdout": campaign.holdout, **size})
    return rows


def compare(
    database: Database,
    outputs: Store,
    name: str,
    erased: Collection[str],
    at: datetime,
    days: int = CAMPAIGN_DAYS,
) -> CampaignResult:
    """The database has the views and `twins` of the snapshot, whose moment is `at`."""
    campaign = _load(database, outputs, name, erased)
    database.run("campaigns/outcomes", at_ms=to_ms(at), span_ms=days * DAY_MS)
    (size,), (left,) = database.rows("campaigns/size"), database.rows("campaigns/uncounted")
    groups = {(row["outcome"], row["held_out"]): row for row in database.rows("campaigns/groups")}
    doubt = _doubt_about_sizes(size)
    rows = [
        _row(outcome, groups.get((outcome, False)), groups.get((outcome, True)), doubt)
        for outcome in OUTCOMES
        if outcome in _OF_EVERYBODY or {(outcome, False), (outcome, True)} & groups.keys()
    ]
    remarks = [
        f"Not counted: {count:,} member(s) {why}."
        for count, why in (
            (left["waiting"], f"whose {days} days are not over"),
            (left["unmatched"], "who entered while nobody was held out"),
        )
        if count
    ]
    return CampaignResult(campaign.name, days, rows, remarks + [doubt] * bool(doubt))


def _load(
    database: Database, outputs: Store, name: str, erased: Collection[str]
) -> record.Campaign:
    if (campaign := record.describe(outputs, name)) is None:
        known = record.names(outputs)
        nearest = ", ".join(get_close_matches(name.lower(), known, 5, 0))
        raise PlayGraphError(
            f"No campaign in {outputs.location} is called {name!r}. "
            + (f"The nearest are {nearest}." if known else "Save an audience with --holdout first.")
        )
    record.load(database, outputs, name, erased)
    return campaign


def _doubt_about_sizes(size: Row) -> str:
    drawn, found, due = size["drawn"], size["drawn_held_out"], size["due_held_out"]
    if not drawn or binomtest(found, drawn, due / drawn).pvalue >= _UNLIKELY:
        return ""
    return (
        f"Warning: {found:,} of {drawn:,} are held out, where the share implies about {due:,.0f}, "
        "so the groups may differ in more than the campaign. Check whether the audience or its "
        "opt-outs depend on who was held out."
    )


def _row(outcome: str, treated: Row | None, held_out: Row | None, doubt: str) -> Row:
    row: Row = {
        "outcome": outcome,
        "treated": treated["users"] if treated else 0,
        "held_out": held_out["users"] if held_out else 0,
        "treated_mean": treated and treated["mean"],
        "held_out_mean": held_out and held_out["mean"],
        **dict.fromkeys(("difference", "difference_at_least", "difference_at_most")),
        "verdict": "There are too few to tell: each group needs two users whose days are over.",
    }
    if treated and held_out:
        a, b = (Group(g["size"], g["mean"], g["variance"]) for g in (treated, held_out))
        row["difference"] = a.mean - b.mean
        if min(row["treated"], row["held_out"]) >= 2:
            is_amount = outcome in _AMOUNTS
            low, high = (intervals.of_means if is_amount else intervals.of_shares)(a, b)
            row |= {"difference_at_least": low, "difference_at_most": high}
            row["verdict"] = _verdict(a, b, low, high, is_amount)
    row["verdict"] = f"{row['verdict']} {doubt}".strip()
    return row


def _verdict(treated: Group, held_out: Group, low: float, high: float, is_amount: bool) -> str:
    scale, unit = (1, "a user") if is_amount else (100, "percentage points")

    def shown(value: float) -> str:
        size = abs(value) * scale
        return f"{size:,.0f}" if size >= 10 else f"{size:.2g}"

    if low > 0 or high < 0:
        least, most = sorted((low, high), key=abs)
        return (
            f"The campaign {'raised' if low > 0 else 'lowered'} it by "
            f"{shown(treated.mean - held_out.mean)} {unit}: at least {shown(least)}, and at most "
            f"{shown(most)}."
        )
    detectable = (
        intervals.detectable_mean(treated, held_out)
        if is_amount
        else intervals.detectable_share(held_out.mean, treated.size, held_out.size)
    )
    seen = f"only a rise of {shown(detectable)} {unit} or more" if detectable else "no rise"
    return f"There are too few to tell: {seen} could have been seen."
