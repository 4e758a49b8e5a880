import io
import json

import pytest

from playgraph_dagster.sources.files.json_records import read_values
from tests.support.data_files import read, saved

A, B = {"id": "a", "points": 1}, {"id": "b", "points": 2}
LINE_A, LINE_B = json.dumps(A), json.dumps(B)
ENVELOPE = {"Type": "Notification", "Message": LINE_A}


@pytest.mark.parametrize("name", ["e.json", "e.jsonl", "capture"])
@pytest.mark.parametrize(
    ("text", "places"),
    [
        (f"{LINE_A}\n{LINE_B}", ["1", "2"]),
        (f"\ufeff\r\n{LINE_A}\r\n\r\n{LINE_B}\r\n", ["2", "4"]),
        (json.dumps([A, B]), ["1", "1#2"]),
        (json.dumps([A, B], indent=2), ["2", "6"]),
        (json.dumps(A, indent=2) + "\n" + json.dumps(B, indent=2), ["1", "5"]),
        (json.dumps({"count": 2, "events": [A, B]}), ["1#1", "1#2"]),
        (json.dumps([ENVELOPE, B]), ["1", "1#2"]),
    ],
    ids=range(7),
)
def test_any_layout_gives_the_same_records_with_their_places(name, text, places):
    assert read(name, text) == dict(zip(places, [A, B], strict=True))


def test_captured_messages_keep_their_attributes():
    from_lambda = {
        "messageId": "1",
        "body": LINE_A,
        "messageAttributes": {"EventType": {"stringValue": "X", "dataType": "String"}},
    }
    from_cli = {
        "MessageId": "1",
        "Body": json.dumps(ENVELOPE),
        "MessageAttributes": {"EventType": {"StringValue": "X", "DataType": "String"}},
    }
    attributes = {"MessageAttributes": {"EventType": {"Type": "String", "Value": "X"}}}
    from_sns = {"EventSource": "aws:sns", "Sns": ENVELOPE | attributes}
    captures = [{"Records": [from_lambda, from_sns]}, {"Messages": [from_cli]}, {"Messages": []}]
    file = saved("c.json", "\n".join(map(json.dumps, captures)))
    assert [(record.fields, record.attributes) for record in file] == [(A, {"EventType": "X"})] * 3


def test_a_record_that_holds_a_list_is_one_record():
    assert read("e.json", json.dumps(A | {"items": [B]})) == {"1": A | {"items": [B]}}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "c",}', "not valid JSON"),
        (b'{"id": "c', "line 2 ends inside a string"),
        (b'{"id":', "not valid JSON"),
        (b"[INFO] started", "not valid JSON"),
        (b"123 abc", "not a JSON object"),
        (b"[1, 2]", "not a JSON object"),
        (b'[{"id": "c', "ends inside a string"),
        (b'{"id": "\xe9"}', "not UTF-8 text"),
        (b'{"id": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"id": "' + b"x" * 16_000_000 + b'"}', "longer than the limit"),
    ],
    ids=range(10),
)
def test_a_bad_line_costs_only_itself(line, cause):
    records = read("e.jsonl", b"\n".join([LINE_A.encode(), line, LINE_B.encode(), b""]))
    assert cause in records.pop("2")
    assert records == {"1": A, "3": B}


def test_a_broken_element_of_an_array_says_which_lines_it_cost():
    records = read("e.json", json.dumps([A, B, A], indent=2).replace('"b",', '"b"'))
    assert records.pop("6").endswith("of line 8. Lines 6 to 9 were not read")
    assert records == {"2": A, "10": A}


def test_a_break_in_an_array_on_one_line_says_that_the_rest_is_unread():
    records = read("e.json", json.dumps([A, B, A]).replace('"b",', '"b"'))
    assert records["1"] == A
    assert records["1#2"].endswith("The records after it on this line were not read")


def test_an_array_that_ends_between_records_is_reported():
    records = read("e.json", f"[\n{LINE_A},\n")
    assert records["2"] == A
    assert "cut short" in records["3"]


def test_values_survive_every_cut_between_reads():
    values = [
        {"id": "x" * n, "name": "😀", "points": -1.5e300, "a": None} for n in range(1980, 2060)
    ]
    text = io.StringIO("\n".join(map(json.dumps, values)))
    assert list(read_values(text, "f")) == [(f"f:{n}", v) for n, v in enumerate(values, 1)]
