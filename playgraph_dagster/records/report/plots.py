"""The main plots, as PNG data URIs for the page and for Dagster.

None holds a game's name: the page sets those as HTML, where any script has a font and `$` is `$`.
"""

import base64
import io
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from playgraph_dagster.records.documents import Document
from playgraph_dagster.records.forecasts import tested

_BLUE, _LIGHT_BLUE, _GREEN, _AMBER, _GREY = "#2b6cb0", "#90b8e0", "#2f855a", "#c07a1e", "#4a5568"
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_WEEKS_AT_LEAST = 8
_STYLE = {
    "font.size": 9,
    "text.color": _GREY,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "axes.labelcolor": _GREY,
    "axes.edgecolor": "#cbd5e0",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e8edf3",
}


class PlotSize(NamedTuple):
    """Labels are as high as body text where an inch is shown as about 100 pixels."""

    inches: float
    dpi: int


# Dagster's UI shows a picture pixel for pixel, in a dialog of at most 80% of the window.
IN_DAGSTER, ON_A_DESK, ON_A_PHONE = PlotSize(7.2, 100), PlotSize(10, 160), PlotSize(3.4, 220)


def activity_plots(activity: Document, size: PlotSize = IN_DAGSTER) -> dict[str, str]:
    return {
        "weekly_active_players": _picture(_weekly, activity, size, height=2.5),
        "weekday_by_hour": _picture(_heat_map, activity, size, height=2.7),
    }


def funnel_plots(funnel: Document, size: PlotSize = IN_DAGSTER) -> dict[str, str]:
    return {"funnel": _picture(_stages, funnel["total"], size, height=1.9)}


def forecast_plots(scorecard: Document, size: PlotSize = IN_DAGSTER) -> dict[str, str]:
    return {
        f"{name}_calibration": _picture(_calibration, card, size, height=2.5)
        for name, card in tested(scorecard).items()
    }


def _picture(
    draw: Callable[[Axes, Document], None], document: Document, size: PlotSize, height: float
) -> str:
    # Starting from the default style keeps a user's matplotlibrc out of the bytes.
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(size.inches, height), layout="constrained")
        draw(figure.subplots(), document)
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=size.dpi, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _is_narrow(axes: Axes) -> bool:
    return bool(axes.figure.bbox.width / axes.figure.dpi < IN_DAGSTER.inches)


def _weekly(axes: Axes, activity: Document) -> None:
    weeks = activity["weekly"]
    if not weeks:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No milestones yet", ha="center", fontsize=12)
        return
    first = date2num(date.fromisoformat(weeks[0]["week"]))  # type: ignore[no-untyped-call]
    edges = [first + 7 * week for week in range(len(weeks) + 1)]
    axes.stairs([week["players"] for week in weeks], edges, fill=True, color=_BLUE)
    axes.set_xlim(min(edges[0], edges[-1] - 7 * _WEEKS_AT_LEAST), edges[-1])
    fewest, most = (2, 5) if _is_narrow(axes) else (5, 11)
    dates = AutoDateLocator("UTC", fewest, most)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(dates)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, tz="UTC"))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylabel("Active players")
    axes.grid(axis="y")


def _heat_map(axes: Axes, activity: Document) -> None:
    bins = activity["weekday_hour"]
    cells = axes.pcolormesh(
        bins, cmap="Blues", vmin=0, vmax=max(1, *map(max, bins)), edgecolors="white", linewidth=1
    )
    axes.invert_yaxis()
    hours = range(0, 24, 3 if _is_narrow(axes) else 1)
    axes.set_xticks([hour + 0.5 for hour in hours], [f"{hour:02}" for hour in hours])
    axes.set_yticks([day + 0.5 for day in range(7)], _WEEKDAYS)
    axes.set_xlabel("Hour (UTC)")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(
        cells,
        location="bottom" if _is_narrow(axes) else "right",
        pad=0.015,
        label="Milestones",
        ticks=MaxNLocator(3 if _is_narrow(axes) else 5, integer=True),
        format="{x:,.0f}",
    )


def _stages(axes: Axes, total: Document) -> None:
    counts = [total[stage] for stage in ("started", "first_milestone", "completed", "expired")]
    started = max(1, total["started"])
    bars = axes.barh(
        ["Started", "First milestone", "Completed", "Expired"],
        counts,
        height=0.7,
        color=[_LIGHT_BLUE, _BLUE, _GREEN, _AMBER],
    )
    gap = "\n" if _is_narrow(axes) else "  "
    labels = [f"{count:,}{gap}({count / started:.0%})" for count in counts]
    axes.bar_label(bars, labels, padding=6)
    axes.invert_yaxis()
    axes.set_xlim(0, started * (1.6 if _is_narrow(axes) else 1.3))
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)


def _calibration(axes: Axes, card: Document) -> None:
    tenths = card["last_week"]["rankings"][card["in_use"]]["calibration"]
    places = range(1, len(tenths) + 1)
    came = axes.bar(places, [tenth["rate"] for tenth in tenths], color=_LIGHT_BLUE)
    (said,) = axes.plot(places, [tenth["mean_chance"] for tenth in tenths], "o-", color=_AMBER)
    axes.legend([said, came], ["Chance given", "Came about"], frameon=False)
    axes.set_xticks(places)
    axes.set_xlabel("Tenths, the likeliest first")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
