"""One HTML page that needs no other file, runs no script and names no player."""

from collections import Counter
from math import log10
from pathlib import Path

import jinja2

from playgraph_dagster.records.documents import Document
from playgraph_dagster.records.report.plots import (
    ON_A_DESK,
    ON_A_PHONE,
    PlotSize,
    activity_plots,
    forecast_plots,
    funnel_plots,
)

GAMES_SHOWN = 30
RELATED_GAMES_SHOWN = 12
NEIGHBOURS_SHOWN = 5
FINDINGS_SHOWN = 5
PURCHASE_ROWS_SHOWN = 15


def report_page(
    snapshot_id: str,
    *,
    summary: Document,
    activity: Document,
    funnel: Document,
    cooccurrence: Document,
    affinity: Document,
    forecasts: Document,
    campaigns: Document,
) -> str:
    def plots(size: PlotSize) -> dict[str, str]:
        of_play = activity_plots(activity, size) | funnel_plots(funnel, size)
        return of_play | forecast_plots(forecasts, size)

    # Every document lists the games in the same order.
    games = summary["games"]
    largest = sorted(range(len(games)), key=lambda game: -games[game]["players"])
    related = [cooccurrence["games"][game] for game in largest]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["on_scale"] = lambda lift: 50 * log10(min(max(lift, 1), 100))
    return environment.get_template("page.html.jinja").render(
        snapshot_id=snapshot_id,
        summary=summary,
        details=_details(games),
        windows=activity["windows"],
        funnel=funnel,
        shown=largest[:GAMES_SHOWN],
        related=[game for game in related if game["nearest"]][:RELATED_GAMES_SHOWN],
        affinity=affinity,
        campaigns=campaigns,
        forecasts=forecasts["forecasts"],
        findings_shown=FINDINGS_SHOWN,
        neighbours_shown=NEIGHBOURS_SHOWN,
        purchase_rows_shown=PURCHASE_ROWS_SHOWN,
        min_support=cooccurrence["min_support"],
        plots=plots(ON_A_DESK),
        narrow_plots=plots(ON_A_PHONE),
    )


def _details(games: list[Document]) -> dict[str, str]:
    """What stands after each game's name: its platform, and its id if another has both the same."""
    alike = Counter((game["app_name"], game["platform"]) for game in games)
    details = {}
    for game in games:
        needs_id = game["app_name"] and alike[game["app_name"], game["platform"]] > 1
        parts = [game["platform"], game["app_id"] if needs_id else None]
        details[game["app_id"]] = ", ".join(filter(None, parts))
    return details
