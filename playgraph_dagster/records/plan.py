"""The steps of a build, in order. Every run imports this, so keep its imports light."""

from dataclasses import dataclass

from playgraph_dagster.checks.check import Check

_AGAIN = "Then run `playgraph records build` or launch build_daily_records."

TOTALS = Check(
    "totals_match_snapshot",
    "Added up from their bytes, the files give the snapshot's totals.",
    "`playgraph check` shows whether the graph is damaged, and `playgraph repair` mends it.",
    again=_AGAIN,
    blocks=True,
)
CALIBRATION = Check(
    "chances_were_near",
    "Last week's mean chance was within a quarter of the true rate, or luck explains the gap.",
    "If the true rate fell, look for a gap in last week's events with `playgraph status`. After a "
    "holiday or a promotion the order of a list still holds, so choose by `count` and not by "
    "chance until the fit has caught up.",
    again=_AGAIN,
    warns_only=True,
)


@dataclass(frozen=True)
class Step:
    name: str
    description: str
    needs: tuple[str, ...] = ()
    """The steps whose files it reads. One that needs none reads the snapshot."""
    check: Check | None = TOTALS


STEPS = (
    Step("records", "One record per player and game: `ALL.json`, `meta/` and `player/`."),
    Step("intervals", "Milliseconds between each player's consecutive milestones: `ttm/`."),
    Step("activity", "Milestones and players by window, hour and week: `mvtimes.json`."),
    Step(
        "cooccurrence",
        "Each game's nearest games: `recommendations/cooccur.json`, and at once in Neo4j.",
    ),
    Step(
        "affinity",
        "What each game's players buy more than comparable shoppers: `affinity/`, "
        "`recommendations/affinity.json`, and at once in Neo4j.",
    ),
    Step(
        "forecasts",
        "Each pair's chance of a purchase or of play within a week, and how good last week's "
        "were: `forecasts/scorecard.json`.",
        check=CALIBRATION,
    ),
    Step("campaigns", "What each campaign has changed so far: `ops/campaigns.json`.", check=None),
    Step("funnel", "From install to completion, and retention, per game: `ops/funnel.json`."),
    Step("standings", "Each game's leaderboard: `standings/`."),
    Step(
        "summary", "Totals of Play, of purchases and of each player: `_summary.json` and `player/`."
    ),
    Step(
        "report",
        "One self-contained page of plots: `ops/report.html`.",
        needs=(
            "activity",
            "affinity",
            "campaigns",
            "cooccurrence",
            "forecasts",
            "funnel",
            "summary",
        ),
        check=None,
    ),
)
