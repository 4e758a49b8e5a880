from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.play import reads, writer
from tests.support.play_model import query
from tests.support.played import NOW, day, install, milestone, milestones


def as_of(graph, moment):
    rows = reads.as_of(graph, "u", ReadOptions(moment)).rows
    return {row.app_id: (row.times, row.total_points, row.status) for row in rows}


def test_as_of_gives_the_totals_and_status_of_that_moment_not_todays(graph):
    events = [
        install("u", "g", -30),
        *milestones("u", "g", -25, -20, -15),
        milestone("u", "g", -10, completed=True),
    ]
    writer.write(graph, events, NOW)

    assert as_of(graph, day(-31)) == {}
    assert as_of(graph, day(-30)) == {"g": (0, 0, "active")}
    assert as_of(graph, day(-20)) == {"g": (2, 20, "active")}
    assert as_of(graph, day(-10)) == {}


def test_the_gap_before_an_offer_is_renewed_is_not_active(graph):
    events = [install("u", "g", -90, expires=-60), install("u", "g", -30, expires=1)]
    writer.write(graph, events, NOW)

    listed = [bool(as_of(graph, day(offset))) for offset in (-61, -60, -45, -30)]
    (lapsed,) = reads.play_graph(graph, "u", ReadOptions(day(-45))).rows

    assert listed == [True, False, False, True]
    assert (lapsed.status, lapsed.expires_at, lapsed.invalid_at) == ("expired", day(-60), day(-60))


def test_a_milestone_seen_in_both_the_arrays_and_the_archive_counts_once(graph):
    writer.write(graph, milestones("u", "g", *range(-60, 0)), NOW)
    oldest = milestone("u", "g", -50)
    entry = [oldest.at_ms, oldest.transaction_id, oldest.points]
    graph.write("play/archive", pairs=[{"user_id": "u", "app_id": "g", "entries": [entry]}])

    assert as_of(graph, day(-2)) == {"g": (59, 590, "active")}


def test_times_that_another_client_wrote_back_in_a_named_zone_give_the_same_answers(graph):
    events = [install("u", "g", -30, expires=-5), milestone("u", "g", -20)]
    events += [install("u", "h", -30), milestone("u", "h", -10, completed=True)]
    writer.write(graph, events, NOW)
    moments = [day(offset) for offset in (-30, -20, -10, -5)]

    def answers():
        return [
            (as_of(graph, at), *(read(graph, "u", ReadOptions(at)).rows for read in others))
            for at in moments
        ]

    others = [reads.active_games, reads.play_graph]
    before = answers()
    for edge in query(graph, "MATCH ()-[r:PLAYS]->() RETURN elementId(r) AS id, r {.*} AS values"):
        query(graph, "MATCH ()-[r]->() WHERE elementId(r) = $id SET r = $values", **edge)

    zones = query(graph, "MATCH ()-[r:PLAYS]->() RETURN DISTINCT r.valid_at.timezone AS zone")
    assert zones == [{"zone": "UTC"}]
    assert answers() == before
