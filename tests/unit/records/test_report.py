import json
import os
import shutil
import subprocess
from html import unescape

import pytest

from playgraph_dagster.records.analytics import activity, cooccurrence, funnel
from playgraph_dagster.records.players import summary
from playgraph_dagster.records.report.page import _details, report_page
from playgraph_dagster.records.report.plots import ON_A_PHONE
from tests.support.habits import PLAY, as_play, forecast, habits
from tests.support.played import milestone
from tests.support.records import history_of

NAMES = ["<script>", '"><img src=x onerror=alert(1)>', "$\\frac{$ {{ 1 }}", "将棋" * 60]

# The report runs no script, so a frame around it looks at what Chromium made of it.
FRAME = """<pre></pre><iframe src="report.html" width="390" style="color-scheme: SCHEME"
onload="
  const page = this.contentDocument, all = (query) => [...page.querySelectorAll(query)];
  document.querySelector('pre').textContent = JSON.stringify({
    headings: all('h2').map((heading) => heading.textContent),
    names: all('bdi').map((name) => name.textContent),
    plots: all('img').map((image) => image.src.startsWith('data:') && image.naturalWidth > 0),
    bars: all('#related .track div').map((bar) => bar.offsetWidth > 0),
    cut: all('bdi').filter((name) => name.scrollWidth > name.clientWidth).length,
    silent: all('#affinity h3, #affinity li').map((item) => item.textContent),
    colours: [this.contentWindow.getComputedStyle(page.body).color, this.contentWindow
      .getComputedStyle(all('img')[0]).filter],
    outside: all('script, link, [href]').length,
    widest: Math.max(...all('td, img').map((part) => part.getBoundingClientRect().right)),
    scales: all('img').map((image) => image.width / image.naturalWidth),
    text: page.body.innerText,
  })"></iframe>"""


WITH_A_FINDING = {
    "players": 123_456,
    "other_shoppers": 7_654_321,
    "finding_count": 1,
    "findings": [
        {"kind": "product", "name": NAMES[3], "player_buyers": 12_345, "other_buyers": 123_456}
        | {"lift": 6.2, "lift_at_least": 6.1, "lift_at_most": 630.0}
    ],
}

A_CAMPAIGN = {
    "campaign": NAMES[0],
    "remarks": ["Not counted: 3 member(s) whose 14 days are not over."],
    "outcomes": [
        {"outcome": "points", "treated": 87, "held_out": 14, "verdict": "Too few to tell. " * 9}
        | {"treated_mean": 12345.678, "held_out_mean": 0.0, "difference": 12345.678}
    ],
}


def in_chromium(folder, scheme):
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH.")
    (folder / "frame.html").write_text(FRAME.replace("SCHEME", scheme))
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [
        program,
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files"),
        *(["--no-sandbox"] if as_root else []),
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
        (folder / "frame.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()
    return json.loads(unescape(dom.partition("<pre>")[2].partition("</pre>")[0]))


@pytest.mark.parametrize(
    ("scheme", "colours"),
    [
        ("light", ["rgb(26, 32, 44)", "none"]),
        ("dark", ["rgb(230, 233, 238)", "invert(0.9) hue-rotate(180deg)"]),
    ],
)
def test_chromium_shows_every_plot_and_each_name_whole_as_text(tmp_path, scheme, colours):
    history = history_of(
        [milestone(f"user-{n}", name, -n, app_name=name) for n in range(3) for name in NAMES],
        purchased=[("user-1", "p", 2, 0, 0, 0)],
        products=[("p", "Milk", None, NAMES[0], "CAT_1", 2, 0, 0, 0)],
        shops_at=[("user-1", "r", 2, 0, None, None)],
        retailers=[("r", NAMES[3], None, None)],
    )
    history.games[0]["platform"] = "<i>ios"
    games = [WITH_A_FINDING | history.game_label(0)] + [
        {"findings": [], "players": 1, "has_enough_shoppers": game == 1} | history.game_label(game)
        for game in (1, 2)
    ]
    card, _ = forecast(PLAY, as_play(habits(0, users=100)))
    page = report_page(
        "snapshot-1",
        summary=summary(history),
        affinity={"shoppers": 9, "days": 90, "games": games},
        forecasts={"forecasts": {"play": card | {"in_words": card["why"]}}},
        campaigns={"days": 14, "campaigns": [A_CAMPAIGN]},
        activity=activity(history),
        funnel=funnel(history),
        cooccurrence=cooccurrence(history, 3),
    )
    (tmp_path / "report.html").write_text(page, encoding="utf-8")

    seen = in_chromium(tmp_path, scheme)

    assert seen["headings"] == [
        "What players buy",
        "Campaigns",
        "Forecasts",
        "Activity",
        "When people play",
        "Funnel and retention",
        "Related games",
        "Purchases",
    ]
    verdict = f"Points {A_CAMPAIGN['outcomes'][0]['verdict']}"
    assert set(seen["names"]) == {
        verdict,
        NAMES[0],
        f"{NAMES[1]} <i>ios",
        *NAMES[2:],
        f"{NAMES[3]} product",
    }
    assert (seen["plots"], seen["bars"], seen["outside"]) == ([True] * 4, [True] * 12, 0)
    assert seen["silent"] == ["Nothing stood out", NAMES[2], "Too few shoppers to tell", NAMES[0]]
    assert (seen["cut"], seen["colours"]) == (0, colours)
    assert seen["widest"] <= 390
    label_pixels = 9 / 72 * ON_A_PHONE.dpi * min(seen["scales"])
    assert label_pixels >= 11
    assert "snapshot-1" in seen["text"]
    assert "user-" not in page


def test_games_with_the_same_name_and_platform_are_shown_with_their_ids():
    games = [("a", "Go", "ios"), ("b", "Go", "android"), ("c", "Go", "android"), ("d", None, None)]
    rows = [dict(zip(("app_id", "app_name", "platform"), game, strict=True)) for game in games]

    assert _details(rows) == {"a": "ios", "b": "android, b", "c": "android, c", "d": ""}
