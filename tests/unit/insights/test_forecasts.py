import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from playgraph_dagster.clock import DAY_MS
from playgraph_dagster.insights.forecasts import history, scoring
from playgraph_dagster.insights.forecasts.choosing import choose
from playgraph_dagster.insights.forecasts.history import Examples
from tests.support.habits import (
    NOW_MS,
    PLAY,
    PURCHASES,
    as_play,
    as_purchases,
    events,
    forecast,
    habits,
)

WEEK_MS = 7 * DAY_MS
ALL = habits(1, until_day=7)
PAST = ALL[ALL["ms"] <= NOW_MS]
both = pytest.mark.parametrize(
    ("kind", "as_tables"), [(PURCHASES, as_purchases), (PLAY, as_play)], ids=["purchases", "play"]
)


def came_about(frame, pairs, since_ms):
    week = frame[(frame["ms"] > since_ms) & (frame["ms"] <= since_ms + WEEK_MS)]
    met = set(zip(week["user"], week["item"], strict=True))
    return [pair in met for pair in pairs]


@both
def test_the_chances_foretell_the_next_week_and_no_later_event_changes_one(kind, as_tables):
    newcomers = events(("late", "i1", 0.001, 2), ("u1", "a new item", 3, 4))

    card, chances = forecast(kind, as_tables(PAST))

    later = pd.concat([ALL, newcomers]).sample(frac=1, random_state=0)
    assert forecast(kind, as_tables(later)) == (card, chances)
    happened, given = came_about(ALL, chances, NOW_MS), list(chances.values())
    assert (card["in_use"], card["pairs"]) == ("model", len(chances))
    assert roc_auc_score(happened, given) > 0.75
    assert np.mean(given) == pytest.approx(np.mean(happened), rel=0.25)


@both
def test_the_scorecard_holds_what_became_of_the_chances_of_a_week_ago(kind, as_tables):
    week = forecast(kind, as_tables(PAST))[0]["last_week"]

    card, chances = forecast(kind, as_tables(PAST), cut := NOW_MS - WEEK_MS)

    happened, scores = came_about(PAST, chances, cut), week["rankings"][card["in_use"]]
    assert (week["pairs"], week["happened"]) == (len(chances), sum(happened))
    assert scores["auc"] == pytest.approx(roc_auc_score(happened, [*chances.values()]), abs=2e-4)
    best = sorted(zip(chances.values(), happened, strict=True))[
        -scores["calibration"][0]["pairs"] :
    ]
    assert scores["top_tenth_hit_rate"] == pytest.approx(np.mean(best, axis=0)[1], abs=0.01)
    assert sum(tenth["pairs"] for tenth in scores["calibration"]) == len(chances)

    pairs = PAST[PAST["ms"] <= cut].groupby(["user", "item"])["ms"].agg(["count", "min", "max"])
    times, first, last = pairs.loc[list(chances)].to_numpy().T
    interval = (last - first) / DAY_MS / np.maximum(times - 1, 1)
    specified = (times > 1) / (1 + (cut - last) / DAY_MS / (interval + 1))
    for name, ranking in [
        ("specified_score", specified),
        ("simple_rule", times if kind is PURCHASES else last),
    ]:
        auc = week["rankings"][name]["auc"]
        assert auc == pytest.approx(roc_auc_score(happened, ranking), abs=1e-3)


def test_lots_change_no_chance_and_a_large_week_is_sampled(monkeypatch):
    whole = forecast(PURCHASES, as_purchases(PAST))
    monkeypatch.setattr(history, "EVENTS_PER_LOT", len(PAST) // 2)

    assert forecast(PURCHASES, as_purchases(PAST)) == whole

    monkeypatch.setattr(history, "EXAMPLES_PER_WEEK", 400)
    card, chances = forecast(PURCHASES, as_purchases(PAST))
    assert (card["last_week"]["pairs"], chances.keys()) == (400, whole[1].keys())


def random_weeks(dice, rates=(0.2,) * 5):
    """The features foretell the outcomes."""
    for rate in rates:
        features = dice.normal(size=(2_000, 4))
        happened = dice.random(2_000) < 2 * rate / (1 + np.exp(-features.sum(axis=1)))
        yield Examples(np.arange(2_000) // 10, dice.random(2_000), features, happened)


def test_with_shuffled_outcomes_the_model_is_said_to_be_no_better():
    dice = np.random.default_rng(0)
    weeks = list(random_weeks(dice))
    assert choose(PURCHASES, weeks, 99).in_use == "model"

    choices = [
        choose(PURCHASES, [w._replace(happened=dice.permutation(w.happened)) for w in weeks], 99)
        for _ in range(40)
    ]

    refused = [choice for choice in choices if "the model was no better" in choice.why]
    assert len(refused) >= 36
    assert {(c.in_use, len(c.model.weights), c.model.weights[0] > 0) for c in refused} == {
        ("simple_rule", 1, True)
    }


def test_a_history_without_habits_gives_the_rule():
    dice = np.random.default_rng(0)
    rows = {"user": dice.integers(200, size=9_000), "item": dice.integers(8, size=9_000)}
    frame = (
        pd.DataFrame(rows).astype(str).assign(ms=NOW_MS - dice.integers(99 * DAY_MS, size=9_000))
    )

    card, _ = forecast(PURCHASES, as_purchases(frame))

    assert (card["in_use"], "no better" in card["why"]) == ("simple_rule", True)


@pytest.mark.parametrize(("rate", "is_far_off"), [(0.2, False), (0.1, True), (0.35, True)])
def test_a_week_unlike_those_before_it_is_far_off(rate, is_far_off):
    weeks = list(random_weeks(np.random.default_rng(1), [rate, *[0.2] * 4]))

    assert choose(PLAY, weeks, 99).last_week["is_far_off"] is is_far_off


def test_a_gap_that_a_few_users_luck_explains_is_not_far_off():
    users = np.arange(1_000) // 200
    week = Examples(users, None, None, users < 2)

    assert not scoring.is_far_off(week, np.full(1_000, 0.2))
    assert scoring.is_far_off(week._replace(user=np.arange(1_000)), np.full(1_000, 0.2))


def test_a_young_or_empty_history_says_why_there_is_no_forecast():
    young = as_purchases(events(("a", "tea", -7, -4, -1), ("b", "tea", -3, -2), ("c", "tea", -1)))

    card, chances = forecast(PURCHASES, young)

    assert (card["in_use"], card["last_week"]) == ("simple_rule", None)
    assert "no tested forecast of purchases: the history covers 7 days" in card["why"]
    assert 1 > chances.pop(("a", "tea")) > chances.pop(("b", "tea")) > len(chances) == 0
    card, chances = forecast(PLAY, young)
    assert (card["in_use"], chances) == (None, {})
    assert card["why"].startswith("There is no forecast of play: no open offer")


def test_twins_are_one_product_and_unlisted_purchases_count():
    uuid, old = "00000000-0000-0000-0000-000000000001", "AAAAAAAAAAAAAAAAAAAAAQ=="
    rows = [("twin", uuid, -9), ("twin", old, -2), ("adopted", uuid, -1), ("gone", old, -99, -91)]
    tables = as_purchases(events(*rows))
    tables["purchased"].loc[tables["purchased"]["user_id"] == "adopted", ["times", "unlisted"]] = (
        3,
        2,
    )

    chances = forecast(PURCHASES, tables)[1]

    assert sorted(chances, key=chances.get) == [("twin", uuid), ("adopted", uuid)]


def test_only_an_offer_that_is_open_at_the_cut_has_a_chance():
    users = ["open", "lapsed", "renewed later", "completed", "completed later"]
    tables = as_play(events(*((user, "go", -9) for user in users), ("idle", "go", -91)))
    edges = tables["edges"].set_index("user_id")

    def on(**days):
        return {user.replace("_", " "): NOW_MS + day * DAY_MS for user, day in days.items()}

    edges["expires_at"] = pd.Series(on(open=1, lapsed=0, renewed_later=30), dtype="Int64")
    edges["completed_at"] = pd.Series(on(completed=-9, completed_later=1), dtype="Int64")
    for column, days in {"offered_at": (-9, 1), "offered_until": (-1, 30)}.items():
        moments = [NOW_MS + day * DAY_MS for day in days]
        edges[column] = [moments if user == "renewed later" else None for user in edges.index]

    chances = forecast(PLAY, tables | {"edges": edges.reset_index()})[1]

    assert sorted(chances) == [("completed later", "go"), ("open", "go")]
