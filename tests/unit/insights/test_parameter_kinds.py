"""The audience parameters `brand` and `chance`."""

from base64 import b64encode
from pathlib import Path
from uuid import UUID

import pandas as pd
import pytest

from playgraph_dagster.clock import to_ms
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.audiences import building, definitions, parameters
from playgraph_dagster.insights.item_ids import brand_id
from playgraph_dagster.purchases.storing.descriptions import UNKNOWN_BRAND
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots.asking import open_snapshot
from tests.support.habits import as_play, events, save_snapshot
from tests.support.played import day

TWIN = UUID(int=7)
BOUGHT = {
    "ann": ("p1", "Acme", "Snacks"),
    "bob": ("p2", "ACME ", "Drinks"),
    "cat": ("p3", "Bolt, Inc", "Snacks"),
    "dan": ("p4", UNKNOWN_BRAND, "Snacks"),
    "eve": (str(TWIN), "n/a", "Drinks"),
    "fay": (b64encode(TWIN.bytes).decode(), "Acme", "Drinks"),
    "player": ("p5", "Acme", "Snacks"),
}
NOT_PLAYING = definitions.find("buyers-not-playing", None)


@pytest.fixture
def opened():
    lines = [
        {"user_id": user, "product_id": id, "brand": brand, "category": category}
        | {"category_id": f"CAT_{category.lower()}", "timestamp": to_ms(day(-1))}
        for user, (id, brand, category) in BOUGHT.items()
    ]
    frames = dict.fromkeys(["products", "purchases"], pd.DataFrame(lines))
    snapshot = save_snapshot(
        outputs := open_records("out"), frames | as_play(events(("player", "go", -5)))
    )
    with open_snapshot(outputs, snapshot, 256, ()) as opened:
        yield opened


def listed(opened, audience, column="user_id", **given):
    request = building.AudienceRequest(audience, {k: [v] for k, v in given.items()}, None)
    building.build(opened, request)
    return [row[column] for batch in opened.batches("FROM audience") for row in batch.to_pylist()]


def echoing(kind):
    Path("own.sql").write_text(f"-- $it ({kind})\nSELECT 'ann' AS user_id, $it AS it")
    return definitions.read(Path("own.sql"))


def test_a_brand_is_all_its_stored_spellings_and_never_a_fallback(opened):
    for text in ("acme", "Acme", "ACME\u00ae"):
        assert listed(opened, echoing("brand"), "it", it=text) == [["ACME ", "Acme"]]
    assert listed(opened, echoing("brand"), "it", it="bolt,  inc") == [["Bolt, Inc"]]
    for text in (UNKNOWN_BRAND, "n/a", "Acne"):
        with pytest.raises(PlayGraphError, match=r"No brand .* The nearest are") as refusal:
            listed(opened, echoing("brand"), it=text)
        assert str(refusal.value).partition("nearest")[2].count("'") == 2 * 3


def test_buyers_not_playing_takes_a_brand_alone_or_within_a_category(opened):
    assert listed(opened, NOT_PLAYING, brand="acme") == ["ann", "bob", "eve", "fay"]
    assert listed(opened, NOT_PLAYING, brand="acme", category="Snacks") == ["ann"]
    assert listed(opened, NOT_PLAYING, category="Snacks") == ["ann", "cat", "dan"]


def test_what_is_no_brand_and_what_only_looks_like_none():
    none = [UNKNOWN_BRAND, "", " ", "-", "?", "0", "Unknown", "UNKNOWN_BRAND", "N/A", "n.a."]
    none += ["None", "(null)", "NaN", "No Brand", "not available", "Unbranded", "Generic"]
    real = ["No Name", "NAN", "Nonesuch", "Other Half", "3M", "7", "\u660e\u6cbb"]

    assert [text for text in none + real if brand_id(text)] == real
    assert brand_id("KELLOGG\u2019S\u2122") == brand_id(" Kellogg's") == "kellogg's"


def test_a_chance_is_a_share_or_a_percentage(opened):
    good = {"0.25": 0.25, "25%": 0.25, ".5": 0.5, "0": 0.0, "1": 1.0, "100 %": 1.0, "0.7%": 0.007}
    for text, chance in good.items():
        (bound,) = parameters.bind(opened.database, echoing("chance"), {"it": [text]}).values()
        assert (bound, type(bound)) == (chance, float)
    for text in ("25", "1.01", "101%", "-0.1", "nan", "0,25", "%", "likely"):
        with pytest.raises(PlayGraphError, match=r"it is not a chance from 0 to 1.*0\.25 or 25%"):
            listed(opened, echoing("chance"), it=text)
    with pytest.raises(PlayGraphError, match="more than one value"):
        parameters.bind(opened.database, echoing("chance"), {"it": ["0.1", "0.2"]})
