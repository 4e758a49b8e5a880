from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.play import pages, writer
from playgraph_dagster.play.checks.rules import (
    ARRAY_CAPS,
    COUNTERS,
    IDEMPOTENCY,
    NO_DUPLICATES,
    STATUS,
    UP_TO_DATE,
    WELL_FORMED,
)
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.writer import lock_pairs
from tests.support.play_histories import everything, install, milestones, offenders, on_edge
from tests.support.play_model import query
from tests.support.played import NOW, day
from tests.support.racing import race

ARCHIVED = "MATCH (a:ArchivedMilestone {user_id: u.user_id, transaction_id: 't1'})"
SHORT, LONG = 3, 53

# Milestones before the damage, the damage, and the check and words that must report it.
DAMAGES = [
    (SHORT, "SET r.points_earned = [10]", ARRAY_CAPS, "1 points_earned"),
    (SHORT, "SET r.transaction_ids = ['install', 't0', 't0', 't2']", ARRAY_CAPS, "repeated"),
    (SHORT, "SET r.timestamps = r.timestamps[2..] + r.timestamps[..2]", ARRAY_CAPS, "out of order"),
    (SHORT, "SET r.install_date = null", ARRAY_CAPS, "install's entry"),
    (
        LONG,
        "SET r.timestamps = r.timestamps + r.last, r.transaction_ids = r.transaction_ids + 'z',"
        " r.points_earned = r.points_earned + 0",
        ARRAY_CAPS,
        "51 entries",
    ),
    (LONG, f"{ARCHIVED} SET a.transaction_id = 't52'", ARRAY_CAPS, "in both"),
    (LONG, f"{ARCHIVED} SET a.timestamp = $now", ARRAY_CAPS, "newer than"),
    (SHORT, "SET r.times = 4", COUNTERS, "times is 4, but arrays and archive hold 3"),
    (LONG, "SET r.total_points = 500", COUNTERS, "total_points is 500"),
    (LONG, f"{ARCHIVED} DELETE a", COUNTERS, "hold 52"),
    (LONG, "DELETE r", COUNTERS, "without an edge: 3"),
    (LONG, "DETACH DELETE u", COUNTERS, "without an edge: 3"),
    (SHORT, "SET r.first = $now", COUNTERS, "earliest entry"),
    (SHORT, "SET r.last = $now", COUNTERS, "latest entry"),
    (SHORT, "SET r.play_engagement = 1.5", COUNTERS, "play_engagement is 1.5"),
    (SHORT, "SET r.is_active = false", STATUS, "is_active is False"),
    (SHORT, "SET r.invalid_at = $now", STATUS, "should be absent"),
    (SHORT, "SET r.completed_at = $now", STATUS, "status is 'active'"),
    (SHORT, "SET r.status = 'expired', r.is_active = false", STATUS, "status is 'expired'"),
    (SHORT, "SET r.expires_at = r.last", UP_TO_DATE, "still active"),
    (SHORT, "SET r._stale_since = r.last", UP_TO_DATE, "stale since"),
    (SHORT, "CREATE (u)-[twin:PLAYS]->(g) SET twin = properties(r)", NO_DUPLICATES, "2 PLAYS"),
    (SHORT, "SET r = {}", WELL_FORMED, "timestamps, transaction_ids"),
    (LONG, f"{ARCHIVED} SET a.points = 'ten'", WELL_FORMED, "archived milestones"),
    (LONG, f"{ARCHIVED} REMOVE a.transaction_id", WELL_FORMED, "ids are missing"),
]


def check(graph):
    return check_graph(graph, lambda: NOW)


def test_each_damage_is_named_by_its_check_and_no_sound_edge_is(graph):
    counts = {f"u{n}": count for n, (count, *_) in enumerate(DAMAGES)} | {"sound": LONG}
    events = [e for u, n in counts.items() for e in (install(u, expires=5), *milestones(n, u))]
    writer.write(graph, events, NOW)
    assert offenders(check(graph)) == {}

    for n, (_, damage, _, _) in enumerate(DAMAGES):
        on_edge(graph, damage, f"u{n}")
    before = everything(graph)
    found = {(r.name, row["user_id"]): row["problem"] for r in check(graph) for row in r.offenders}

    for n, (_, damage, name, words) in enumerate(DAMAGES):
        assert words in found.get((name, f"u{n}"), ""), damage
    assert not [key for key in found if key[1] == "sound"]
    assert everything(graph) == before


def test_any_type_in_any_property_is_reported_and_stops_nothing(graph):
    writer.write(graph, [install(expires=5), *milestones(2)], NOW)
    made = query(
        graph,
        """MATCH ()-[sound:PLAYS]->(g)
        WITH g, sound, ['x', 7, 1.5, true, ['x'], [1], [], date(), localdatetime(), duration('P1D'),
          point({x: 1, y: 2}), datetime('+999999999-01-01'), [datetime('+999999999-01-01')]] AS odd
        UNWIND range(0, size(odd) - 1) AS i
        UNWIND keys(sound) + ['completed_at', 'invalid_at', '_stale_since'] AS name
        WITH g, sound, name, i, odd[i] AS value
        WHERE NOT coalesce(sound[name] = value, false)
          AND NOT (name STARTS WITH '_offered' AND coalesce(value = [1], false))  // A valid time.
        CREATE (u:User {user_id: name + i})-[r:PLAYS]->(g)
        SET r = properties(sound)
        SET r[name] = value
        RETURN count(*) AS edges""",
    )[0]["edges"]

    reports = {report.name: report for report in check(graph)}

    assert sum(report.offender_count for report in reports.values()) == made > 200
    assert len(reports[WELL_FORMED].offenders) == OFFENDERS_SHOWN
    assert reports[IDEMPOTENCY].passed


@pytest.mark.parametrize("damage", ["SET u.user_id = 7", "REMOVE g.app_id", "REMOVE g:Game"])
def test_an_edge_that_no_id_leads_to_is_found(graph, damage):
    writer.write(graph, milestones(2), NOW)
    on_edge(graph, damage)

    assert offenders(check(graph)).keys() == {WELL_FORMED}


def test_duplicate_nodes_are_named_where_the_constraints_are_missing(bare_graph):
    assert offenders(check(bare_graph)) == {}
    query(bare_graph, "UNWIND [1, 2] AS _ CREATE (:User {user_id: 'u'}), (:Game {app_id: 'g'})")
    assert offenders(check(bare_graph)) == {NO_DUPLICATES: {("u", None), (None, "g")}}

    query(bare_graph, "MATCH (u:User), (g:Game) CREATE (u)-[:PLAYS]->(g)")

    assert all("schema apply" in report.offenders[-1]["problem"] for report in check(bare_graph))


def test_states_that_pass_by_themselves_raise_no_alarm(graph):
    writer.write(graph, [install("lapsed", expires=-0.01), *milestones(3, "appended")], day(-1))
    writer.write(graph, [install("swept by a faster clock", expires=0.01)], day(0.02))
    writer.append(graph, [*milestones(60, "appended"), install("new", expires=-5)], NOW)
    done = replace(milestones(1, "done")[0], completed=True)
    tied = [
        replace(done, user_id="tied", transaction_id=f"{start}{n}")
        for start in ("😀", "～", "a")
        for n in range(20)
    ]
    writer.write(graph, [done, install("done", expires=-95), *tied], NOW)

    assert offenders(check(graph)) == {}


def test_pages_reach_every_user_once_whatever_their_ids(graph, monkeypatch):
    monkeypatch.setattr(pages, "USERS_PER_PAGE", 1)
    monkeypatch.setattr(pages, "ARCHIVED_PER_PAGE", 1)
    users = ["a", "é", "～", "😀", "～😀", "😀～", "\ue000"]
    writer.write(graph, [event for user in users for event in milestones(52, user)], NOW)

    assert sorted(e.user_id for page in pages.all_edges(graph) for e in page) == sorted(users)
    assert sorted(user for page in pages.archived_users(graph) for user in page) == sorted(users)


def test_a_writer_that_forgets_the_archive_fails_the_replay(graph, monkeypatch):
    recent = [install(f"recent{n}", at=-1) for n in range(60)]
    writer.write(graph, milestones(LONG) + recent, NOW)
    monkeypatch.setattr(writer, "_find_archived", lambda *_: {})

    assert offenders(check(graph)) == {IDEMPOTENCY: {("u1", "g1")}}


def test_half_of_a_commit_is_not_blamed(graph):
    writer.write(graph, milestones(LONG), NOW)
    on_edge(graph, "SET r.times = 52")

    def finish_the_commit(transaction):
        lock_pairs(transaction, [("g1", "u1")])
        transaction._transaction.run("MATCH ()-[r:PLAYS]->() SET r.times = 53").consume()

    assert offenders(race(graph, finish_the_commit, lambda: check(graph))) == {}


def test_a_busy_writer_raises_no_alarm(graph):
    stop, batches, alarms = Event(), [], []

    def stream():
        while not stop.is_set():
            n = len(batches)
            hot = [event for user in range(20) for event in milestones(7, f"u{user}", start=7 * n)]
            writer.write(graph, hot + milestones(55, f"new{n}", f"g{n % 3}"), NOW)
            batches.append(n)

    with ThreadPoolExecutor(1) as pool:
        streaming = pool.submit(stream)
        try:
            while len(batches) < 8 and not streaming.done():
                alarms.append(offenders(check(graph)))
        finally:
            stop.set()

    streaming.result()
    assert alarms
    assert not any(alarms)
