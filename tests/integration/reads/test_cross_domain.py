"""One small world, whose purchases are written once by us and once as another service would."""

import os

import pytest

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.insights import reads
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from tests.support.bought import product_id, purchases, write_as_another_service
from tests.support.played import NOW, day, install, milestone, milestones

AT_NOW = ReadOptions(NOW)
FANS = [f"fan{n}" for n in range(10)]
OTHERS = [f"other{n:02}" for n in range(20)]


def plays():
    yield from (milestone(fan, "ios", -5, app_name="Solitaire") for fan in FANS)
    yield from milestones("fan0", "android", -3, -1, app_name="Solitaire")
    yield from milestones("fan0", "chess", -8, -7)
    yield from milestones("fan1", "chess", -1, 0)
    yield install("fan1", "chess", -2, expires=0)
    yield from milestones("fan2", "chess", -1, -0.5)
    yield from milestones("fan3", "chess", -1, -0.5)
    yield from milestones("fan4", "chess", -2, -1, completed=True)
    yield milestone("other00", "ios", -91)
    yield milestone("no shopper", "ios", -1)


def line_items():
    for user in FANS + OTHERS:
        yield from purchases(user, "Milk", -20, category="Dairy", store="Aldi")
    for user in FANS[:8] + OTHERS[:4]:
        yield from purchases(user, "Cola", -10, category="Soft Drinks")
    for user in FANS[5:]:
        yield from purchases(user, "Tonic", -10, category="soft-drinks", store="Aldi")
    for user in FANS[:4]:
        yield from purchases(user, "Caviar", -10, category="Luxury")
    for user in FANS:
        yield from purchases(user, "Sledge", -91, category="Winter")
    yield from purchases("fan0", "Tea", *range(-120, 0, 2))
    yield from purchases("fan0", "Rice", -12, -6)
    yield from purchases("fan1", "Rice", -10, -1)
    yield from purchases("fan2", "Rice", -32, -30)
    yield from purchases("fan3", "Beer", -4, -1, category="Alcohol")
    yield from purchases("fan4", "Tea", -8, -2)
    yield from purchases("other01", "Tea", -20, -1)
    yield from purchases("other02", "Tea", -99, -91)
    yield from purchases("other03", "Tea", -1) + purchases("other03", "Tea", -1, store="Aldi")


def write_our_way(graph, items):
    purchase_writer.prepare(graph, PurchaseSettings.load())
    purchase_writer.write(graph, items, day(-1))


@pytest.fixture(scope="module", params=[write_our_way, write_as_another_service])
def _world(request, database, neo4j_settings):
    database.reset_with_schema()
    with Graph(neo4j_settings) as graph:
        writer.write(graph, list(plays()), day(-1))
        request.param(graph, list(line_items()))
        yield graph


@pytest.fixture
def world(_world, neo4j_environment):
    os.environ.update(neo4j_environment)
    return _world


def test_ac_4_a_profile_holds_both_domains(world):
    (profile,) = reads.profile(world, "fan1", AT_NOW).rows

    assert [(g.app_id, g.status, g.play_engagement) for g in profile.games] == [
        ("chess", "expired", 1.0),
        ("ios", "active", 0.0),
    ]
    assert [(p.product_id, p.times, p.repurchase_likelihood) for p in profile.products] == [
        (product_id("Rice"), 2, pytest.approx(1 / (1 + 1 / 10))),
        *((product_id(name), 1, 0.0) for name in ("Caviar", "Cola", "Milk")),
    ]
    assert [(r.name, r.frequency) for r in profile.retailers] == [("Target", 3), ("Aldi", 1)]
    assert (profile.categories[0].name, profile.categories[0].purchase_count) == ("Pantry", 2)


def test_a_profiles_limit_holds_for_each_list(world):
    answer = reads.profile(world, "fan0", ReadOptions(NOW, limit=1))

    assert answer.is_cut
    assert [game.app_id for game in answer.rows[0].games] == ["android"]
    assert [(p.name, p.times) for p in answer.rows[0].products] == [("Tea", 60)]


def test_overlap_gives_each_recent_player_and_visitor_once(world):
    rows = reads.overlap(world, "Solitaire", "target", AT_NOW).rows

    assert [row.user_id for row in rows] == FANS[:8]
    first = rows[0]
    assert (first.app_id, first.total_points, first.times) == ("android", 30, 3)
    assert (first.retailer_id, first.frequency, first.last_visit) == ("RET_Target", 61, day(-2))
    assert first.play_engagement == pytest.approx(1 / (1 + 1 / 3))


def test_high_engagement_gives_one_row_per_user_with_an_open_offer(world):
    def engaged(threshold):
        rows = reads.high_engagement(world, AT_NOW, threshold=threshold).rows
        return [(r.user_id, r.app_id, r.product_id, r.repurchase_likelihood) for r in rows]

    fan3 = ("fan3", "chess", product_id("Beer"), pytest.approx(0.8))
    assert engaged(0.5) == [fan3, ("fan0", "android", product_id("Tea"), pytest.approx(0.6))]
    assert engaged(0.7) == [fan3]
    assert engaged(0.75) == []


def test_repurchase_candidates_come_by_times_then_recency_then_id_with_scores_for_now(world):
    rows = reads.repurchase_candidates(world, AT_NOW).rows

    assert [(r.user_id, r.product_id, r.repurchase_likelihood, r.app_id) for r in rows] == [
        ("fan0", product_id("Tea"), pytest.approx(3 / 5), "android"),
        ("fan1", product_id("Rice"), pytest.approx(10 / 11), "chess"),
        ("other01", product_id("Tea"), pytest.approx(20 / 21), None),
        ("fan4", product_id("Tea"), pytest.approx(7 / 9), "chess"),
        ("fan0", product_id("Rice"), pytest.approx(7 / 13), "android"),
        ("fan2", product_id("Rice"), pytest.approx(3 / 33), "chess"),
    ]
    assert [row.play_engagement for row in rows[1:3]] == [1.0, None]
    assert (rows[2].timezone, sorted(rows[2].timestamps)) == ("UTC", [day(-20), day(-1)])
    for limit in range(1, len(rows)):
        assert (
            reads.repurchase_candidates(world, ReadOptions(NOW, limit=limit)).rows == rows[:limit]
        )


def test_the_lookback_narrows_every_read(world):
    two_days, hour = ReadOptions(NOW, lookback_days=2), ReadOptions(NOW, lookback_days=0)

    assert [r.user_id for r in reads.overlap(world, "Solitaire", "Target", two_days).rows] == [
        "fan0"
    ]
    assert len(reads.repurchase_candidates(world, two_days).rows) == 4
    assert reads.high_engagement(world, hour).rows == []
    assert [p.name for p in reads.profile(world, "fan0", two_days).rows[0].products] == ["Tea"]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (("overlap", "--game", "Go", "--retailer", "Aldi"), "No game has the id or name 'Go'"),
        (("overlap", "--game", "ios", "--retailer", "Lidl"), "No retailer has the id or name"),
        (("profile", "--user", "nobody"), "No user has the id 'nobody'"),
    ],
)
def test_what_is_unknown_is_named(world, cli, question, message):
    result = cli("query", *question, "--json")

    assert result.json == []
    assert message in result.stderr


def test_a_profile_prints_a_table_for_each_list(world, cli):
    printed = cli("query", "profile", "--user", "fan1", "--at", NOW.isoformat()).stdout

    assert printed.index("Games") < printed.index("chess") < printed.index("Products")
    assert printed.index("Products") < printed.index("Rice") < printed.index("Retailers")
