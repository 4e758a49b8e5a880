import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.models import FIELDS
from playgraph_dagster.play.parsing import parse
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Rejection
from tests.support.published import INSTALL, MILESTONE, NOON_MS, NOW, parsed, without

EXPECTED = PlayEvent("u1", "com.example.solitaire", NOON_MS, "t1", 50)


def reasons(batch):
    return [rejection.reason for rejection in batch.rejections]


def test_a_milestone_keeps_all_its_fields_and_its_origin():
    extras = {"appName": "Solitaire", "platform": "android", "appCategory": "Card"}
    [event] = parsed(MILESTONE | extras | {"completed": True, "expiresAt": NOON_MS + 1}).events
    assert event == PlayEvent(
        "u1", "com.example.solitaire", NOON_MS, "t1", 50, True, NOON_MS + 1, *extras.values()
    )
    assert event.origin == "m1"


def test_an_install_has_no_id_points_or_completion_of_its_own():
    [event] = parsed(INSTALL | {"transactionId": "x", "points": -1, "completed": True}).events
    assert (event.transaction_id, event.points, event.completed) == ("install", 0, False)


def test_names_and_types_match_whatever_their_case_spaces_and_underscores():
    event = {
        "EVENT_TYPE": "points awarded",
        " User ID ": "u1",
        "app_id": "com.example.solitaire",
        "TRANS_UUID": "t1",
        "Points": "50",
        "TIME STAMP": NOON_MS,
    }
    assert parsed(event).events == [EXPECTED]
    assert parsed(INSTALL | {"OfferExpiresAt": NOON_MS}).events[0].expires_at_ms == NOON_MS


@pytest.mark.parametrize(
    ("in_body", "in_attribute"),
    [
        (None, "POINTS_AWARDED"),
        ("Notification", "PointsAwarded"),
        ("POINTS_AWARDED", "Gameplay"),
        ("POINTS_AWARDED", "APP_INSTALL"),
    ],
)
def test_the_type_comes_from_whichever_place_names_one_of_ours(in_body, in_attribute):
    batch = parsed(MILESTONE | {"eventType": in_body}, attributes={"EventType": in_attribute})
    assert batch.events == [EXPECTED]


def test_other_types_are_ignored_whatever_else_they_hold():
    batch = parsed({"eventType": "STREAK", "days": 3, "points": "many"})
    assert batch.ignored == {"event type STREAK": 1}
    assert (batch.events, batch.rejections, batch.unknown_fields) == ([], [], {})


@pytest.mark.parametrize("name", MILESTONE)
def test_a_required_field_may_be_neither_missing_nor_empty(name):
    batch = parsed(without(MILESTONE, name), MILESTONE | {name: " "}, MILESTONE | {name: None})
    assert reasons(batch) == [f"{name} is missing"] * 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"userId": "x" * 9000}, "userId has 9,000 characters, over the limit of 256"),
        ({"appName": "x" * 1025}, "appName has 1,025 characters, over the limit of 1,024"),
        ({"platform": "\ud83d"}, "platform is not valid Unicode: '\\ud83d'"),
        ({"points": 2**63}, f"points is not a whole number from 0 to 2147483647: {2**63}"),
        ({"timestamp": "1999-01-01"}, "timestamp is before 2000: '1999-01-01'"),
        ({"timestamp": "2026-06-03"}, "timestamp is more than a day ahead: '2026-06-03'"),
        ({"transactionId": " install"}, "transactionId cannot be 'install'"),
        ({"expiresAt": "04/05/2026"}, "expiresAt could be day-first or month-first"),
        ({"completed": "x" * 99}, f"completed is neither true nor false: '{'x' * 40}'..."),
        ({"user_id": "u2"}, "userId is given twice, as 'u1' and, under 'user_id', as 'u2'"),
        ({"userId": None, "points": None}, "userId is missing; points is missing"),
    ],
    ids=lambda value: str(value)[:30].encode(errors="replace").decode(),
)
def test_a_refusal_names_field_and_cause_and_spares_the_neighbours(change, reason):
    batch = parsed(MILESTONE, MILESTONE | change, MILESTONE)
    [rejection] = batch.rejections
    assert rejection.origin == "m2"
    assert rejection.reason.startswith(reason)
    assert batch.events == [EXPECTED, EXPECTED]


def test_two_names_for_a_field_may_agree_or_leave_one_empty():
    assert parsed(MILESTONE | {"user_id": "u1", "trans_uuid": ""}).events == [EXPECTED]


def test_an_earlier_rejection_passes_through():
    rejection = Rejection("m1", "not a JSON object")
    assert parse([rejection], ParsingSettings(), NOW).rejections == [rejection]


def test_the_signs_of_a_wrong_mapping_are_counted():
    batch = parsed(
        INSTALL | {"offerEnd": NOON_MS},
        INSTALL | {"expiresAt": "0001-01-01T00:00:00Z"},
        INSTALL | {"expiresAt": NOON_MS},
        {"kind": "APP_INSTALL", "offerEnd": 1},
    )
    assert batch.unknown_fields == {"offerEnd": 2, "kind": 1}
    assert batch.notes == {"installs_without_expiry": 2}


def test_the_names_reported_are_bounded_in_number_and_length():
    batch = parsed(MILESTONE | {f"{n}\ud800{'x' * 999}": 1 for n in range(500)})
    assert (len(batch.unknown_fields), batch.unknown_fields["(others)"]) == (101, 400)
    assert max(len(name.encode()) for name in batch.unknown_fields) < 100


def test_the_field_map_reaches_nested_names_and_outranks_lookalikes(monkeypatch):
    monkeypatch.setenv(
        "PLAYGRAPH_FIELD_MAP",
        '{"data.player.id": "userId", "data.at": "timestamp", "game": ["appId", "app_name"]}',
    )
    common = without(MILESTONE, "userId", "appId") | {"timestamp": "2026-05-05", "game": "Go"}
    nested = common | {"Data": {"Player": {"ID": 7, "level": 3}, "at": NOON_MS}}
    flat = common | {"data.player.id": "7", "data.at": NOON_MS}
    batch = parsed(nested, flat, MILESTONE)
    assert batch.events == [PlayEvent("7", "Go", NOON_MS, "t1", 50, app_name="Go")] * 2 + [EXPECTED]
    assert batch.unknown_fields == {"timestamp": 2, "Data.Player.level": 1}


@pytest.mark.parametrize(
    ("value", "cause"),
    [('{"userId": "player"}', "'player' is not one of our fields"), ("a=b", "not valid JSON")],
)
def test_a_wrong_field_map_is_refused_at_the_start(monkeypatch, value, cause):
    monkeypatch.setenv("PLAYGRAPH_FIELD_MAP", value)
    with pytest.raises(PlayGraphError, match=cause):
        ParsingSettings.load()


def test_small_milestones_are_ignored_unless_they_complete_the_game():
    small = MILESTONE | {"points": 49}
    batch = parsed(small, small | {"completed": True}, MILESTONE, INSTALL, min_points=50)
    assert [event.origin for event in batch.events] == ["m2", "m3", "m4"]
    assert batch.ignored == {"fewer than 50 points": 1}
    assert parsed(MILESTONE | {"points": 0}).events


ANY_TEXT = st.text(st.characters()) | st.text("0123456789-/:.,+TZE ", max_size=26)
ANY_VALUE = st.one_of(
    *(ANY_TEXT, st.integers(), st.floats(), st.decimals(), st.booleans(), st.none(), st.binary()),
    *(st.datetimes(), st.dates(), st.times(), st.lists(st.none(), max_size=1), st.just({"a": 1})),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(st.sampled_from([*FIELDS, "user_id"]) | ANY_TEXT, ANY_VALUE, max_size=4))
def test_any_record_is_accounted_for_in_valid_unicode(change):
    batch = parsed(MILESTONE | change)
    assert len(batch.events) + batch.outcomes.received == 1
    "".join([*reasons(batch), *batch.ignored, *batch.unknown_fields]).encode()
