"""Files as they come: nothing is detected, and a refusal names the flag."""

import gzip
import json
import os
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from playgraph_dagster.sources.files import data_file
from tests.support.published import MILESTONE

HEADER = "eventType,userId,appId,appName,transactionId,points,timestamp"
LINES = "user_id,receipt_id,product_id,timestamp,name,brand"
FLAGS = ("--encoding", "--date-order", "--columns", "--only", "--backslash-escapes")


def save(name, *lines, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding, "surrogateescape")
    return name


def row(at="2026-03-01", name="Go", points=5):
    return f"POINTS_AWARDED,ann,go,{name},t1,{points},{at}"


def column(result, name):
    return [sample[name] for sample in result.json["samples"]]


def days(result, name="timestamp"):
    return [time[:10] for time in column(result, name)]


def assert_refused(result, *words):
    assert (result.exit_code, result.stdout) == (2, ""), result.stderr
    assert all(word in " ".join(result.stderr.split()) for word in words), result.stderr


@pytest.fixture
def read(cli):
    return lambda *arguments: cli("ingest", "--dry-run", "--json", *arguments)


@pytest.fixture
def read_lines(cli):
    return lambda *arguments: cli("purchases", "ingest", "--dry-run", "--json", *arguments)


@pytest.fixture
def listed(cli):
    return lambda *arguments: cli("purchases", "enqueue", "--dry-run", "--json", *arguments)


@pytest.mark.parametrize(
    "command",
    ["ingest", "publish", "purchases ingest", "purchases enqueue", "reverse", "erase", "audience"],
)
def test_every_command_that_reads_a_file_has_the_options(cli, command):
    shown = cli(*command.split(), "--help").stdout
    assert [flag for flag in FLAGS if flag[:11] not in shown] == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--encoding klingon", "--encoding is not an encoding"),
        ("--encoding base64", "--encoding is not an encoding"),
        ("--encoding utf-16", "Check --encoding"),
        ("--encoding ascii", "it is not ascii text"),
        ("--date-order dmy", "--date-order should be 'day-first' or 'month-first'"),
        ("--only status", "--only must be COLUMN=VALUE"),
        ("--only staus=1", "--only names 'staus', which no record has. Its columns are eventType"),
        ("--columns a,b", "--columns names none of our fields"),
        (f"--columns {HEADER},platform", "--columns names 8 columns, and its rows have 7"),
    ],
)
def test_a_wrong_option_cannot_run(read, flags, cause):
    assert_refused(read(save("a.csv", HEADER, row(name="Café")), *flags.split()), cause)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Café"), ("utf-16", "Café"), ("utf-16-be", "Café"), ("shift_jis", "将棋")],
)
def test_another_encoding_is_refused_whole_until_it_is_named(read, encoding, name):
    table = save("a.txt", HEADER, row(), row(name=name), encoding=encoding)
    event = json.dumps(MILESTONE | {"appName": name}, ensure_ascii=False)
    for path in (table, save("events", event, encoding=encoding)):
        assert_refused(read(path), "--encoding")
        assert column(read(path, "--encoding", encoding), "app_name")[-1] == name


def test_a_file_that_is_marked_as_utf8_is_not_garbled_by_another_encoding(read):
    path = save("a.csv", HEADER, row(name="Café"), encoding="utf-8-sig")
    assert_refused(read(path, "--encoding", "cp1252"), "marked as UTF-8")


def test_one_bad_byte_costs_one_row_once_the_file_is_said_to_be_utf8(read, monkeypatch):
    monkeypatch.setattr(data_file, "_CHUNK_BYTES", 7)
    path = save("a.csv", HEADER, *[row(name="将棋")] * 60, row(name="Caf\udce9"))
    assert_refused(read(path), "line 62 is not UTF-8", "--encoding utf-8")
    result = read(path, "--encoding", "utf-8")
    assert (result.json["valid"], result.json["rejected"]) == (60, 1)


@pytest.mark.parametrize(
    ("last", "flag"), [(row(name="Caf\udce9"), "--encoding"), (row("04/03/2026"), "--date-order")]
)
def test_a_pipe_is_refused_for_its_last_row(read, last, flag):
    reading_end, writing_end = os.pipe()
    os.write(writing_end, gzip.compress(Path(save("a", HEADER, *[row()] * 99, last)).read_bytes()))
    os.close(writing_end)
    assert_refused(read(f"/dev/fd/{reading_end}"), flag)
    os.close(reading_end)


@pytest.mark.parametrize("date", ["04/03/2026", "4.3.2026 10:15", "04-03-2026", "4. 3. 2026"])
def test_a_date_with_two_readings_refuses_the_file_wherever_a_chunk_ends(read, monkeypatch, date):
    monkeypatch.setattr(data_file, "_CHUNK_BYTES", 3)
    path = save("a.csv", HEADER, row("25/03/2026"), row(date))
    assert_refused(read(path), "a.csv:3: timestamp could be", "--date-order")
    assert days(read(path, "--date-order", "day-first")) == ["2026-03-25", "2026-03-04"]

    contradicted = read(path, "--date-order", "month-first")
    assert (days(contradicted), contradicted.exit_code) == (["2026-04-03"], 1)
    assert "a.csv:2: timestamp is not month-first" in contradicted.stderr


def test_a_date_with_two_readings_is_found_in_any_format_and_time_field(read):
    event = MILESTONE | {"expiresAt": "04/05/2026"}
    pq.write_table(pa.Table.from_pylist([MILESTONE | {"expiresAt": "2026-05-04"}, event]), "a.pq")
    for arguments in (
        ["a.pq"],
        [save("php.jsonl", json.dumps(event).replace("/", "\\/"))],
        [save("expires_at=04%2F05%2F2026/a.csv", HEADER, row())],
        [save("a.csv", HEADER, row()), "--set", "expiresAt=04/05/2026"],
    ):
        assert_refused(read(*arguments), "expiresAt could be", "--date-order")
        assert set(days(read(*arguments, "--date-order=day-first"), "expires_at")) == {"2026-05-04"}


def test_dates_with_one_reading_or_that_are_not_read_need_no_flag(read):
    rows = [f"{row(at)},04/03/2026,01/02/1900,a" for at in ("25/03/2026", "03/03/2026")]
    path = save("a.csv", f"{HEADER},born,expiresAt,kind", *rows, f"{row('04/03/2026')},,,b")
    assert days(read(path, "--only", "kind=a")) == ["2026-03-25", "2026-03-03"]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_columns_stand_in_for_a_header(read, delimiter):
    path = save("a.csv", *(row(name=name).replace(",", delimiter) for name in ("Go", "Chess")))
    assert_refused(read(path), "--columns")
    assert column(read(path, "--columns", HEADER), "app_name") == ["Go", "Chess"]


def test_only_ignores_the_other_rows_and_counts_them(read):
    states = [("Paid", "eu"), ("held", "eu"), ("void", "eu"), ("paid", "us"), ("", "eu")]
    rows = [f"{row(points=n)},{state},{region}" for n, (state, region) in enumerate(states)]
    path = save("a.csv", f"{HEADER},Pay State,region", *rows, "broken")
    only = ["--only", "pay_state=paid", "--only", "PayState=held", "--only", "region=eu"]

    result = read(path, *only)

    assert column(result, "points") == [0, 1]
    assert (result.json["ignored"], result.json["rejected"]) == (3, 1)
    assert result.json["ignored_by_rule"] == {" ".join(only): 3}
    assert result.json["unknown_fields"] == {}


def test_only_reaches_into_objects_and_matches_numbers(read):
    events = [MILESTONE, *(MILESTONE | {"meta": {"status": n}} for n in (2, 2.0, "2", 20))]
    result = read(save("a.jsonl", *map(json.dumps, events)), "--only", "meta.status=2")
    assert (result.json["valid"], result.json["ignored"]) == (3, 2)


def test_backslash_escapes_are_read_by_the_flag_that_the_rejection_names(read_lines):
    start = f"ann,r,{UUID(int=1)},2026-03-01"
    names = [r"Milk\, whole,\N", r"A\\B,\\N", "Two\\\nlines,Acme", r'12" C:\tea,Acme']
    path = save("a.csv", LINES, *(f"{start},{name}" for name in names))
    unflagged = read_lines(path, "--rejects", "r.csv")
    assert unflagged.stderr.count("add --backslash-escapes") == 2

    result = read_lines(path, "--backslash-escapes")

    assert column(result, "name") == ["Milk, whole", "A\\B", "Two\nlines", '12" C:\\tea']
    assert column(result, "brand") == [None, None, "Acme", "Acme"]
    assert column(read_lines("r.csv", "--backslash-escapes"), "name") == ["Milk, whole"]


@pytest.mark.parametrize("kept", ["r.csv", "r.tsv", "r.jsonl"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_rejects_load_again_with_the_same_flags(read, kept, encoding):
    rows = [row("04/03/2026", r"Café\, A\\", points) for points in ("lots", "1,250")]
    rows = [f"{rows[0]},a", f"{rows[1]},a", f"{rows[1]},b", f"{rows[0]},b"]
    flags = ["--encoding", encoding, "--columns", f"{HEADER},kind", "--only", "kind=a"]
    flags += ["--date-order", "day-first", "--backslash-escapes"]
    first = read(save("a.csv", *rows, encoding=encoding), *flags, "--rejects", kept)
    Path(kept).write_text(Path(kept).read_text().replace("lots", "5").replace("1,250", "1250"))

    mended = read(kept, *flags)

    assert (first.json["rejected"], first.json["ignored"]) == (3, 1)
    assert (mended.exit_code, mended.json["ignored"]) == (0, 1)
    assert column(mended, "app_name") == ["Café, A\\"] * 2
    assert (column(mended, "points"), days(mended)) == ([5, 1250], ["2026-03-04"] * 2)


def test_a_catalogue_shares_the_encoding_but_not_the_columns_or_the_selection(read_lines):
    lines = save("l.csv", f"Zoë,r,{UUID(int=1)},2026-03-01,,", encoding="cp1252")
    catalogue = save("p.csv", "product_id,name", f"{UUID(int=1)},Café", encoding="cp1252")
    flags = ["--encoding", "cp1252", "--columns", LINES, "--only", "receipt_id=r"]
    assert column(read_lines(lines, "--products", catalogue, *flags), "name") == ["Café"]


def test_a_list_of_users_takes_the_options(listed):
    path = save("users.csv", "Zoë;out", "bob;in", "cy;OUT", encoding="cp1252")
    flags = ["--encoding", "cp1252", "--columns", "user_id,state"]
    assert_refused(listed(path), "--encoding")
    assert_refused(listed(path, *flags[:2]), "--columns")
    assert_refused(listed(path, *flags, "--only", "status=out"), "which no record has")
    assert_refused(listed(path, *flags, "--only", "state=gone"), "keeps none of its 3 rows")
    assert_refused(listed(save("b.csv", "u1,Bob"), "--columns", "user_id"), "2 cells")

    result = listed(path, *flags, "--only", "state=out")

    assert result.json == [{"user_id": "Zoë"}, {"user_id": "cy"}]
    assert "Ignored in users.csv: --only state=out (1)" in result.stderr
