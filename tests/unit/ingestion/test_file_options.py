"""Exports as others make them, read with flags alone. A dry run needs no database."""

import csv
import gzip
import json
import shlex
from datetime import datetime
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from playgraph_dagster.ingestion.loading import Input
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.suggestions import Expected
from tests.support.aws import mocked_aws
from tests.support.published import INSTALL, MILESTONE, NOW, parsed, without

HEADER = "eventType,userId,appId,transactionId,points,timestamp"
NOON = "2026-03-01T12:00:00.000Z"


def save(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), errors="surrogateescape")
    return name


def row(user="ann", points=5):
    return f"POINTS_AWARDED,{user},go,t1,{points},{NOON}"


def column(result, name):
    return [sample[name] for sample in result.json["samples"]]


def suggested(result):
    return shlex.split(result.stderr.partition("Try adding: ")[2].splitlines()[0])


@pytest.fixture
def read(cli):
    return lambda *arguments: cli("ingest", "--dry-run", "--json", *arguments)


@pytest.fixture
def read_lines(cli):
    return lambda *arguments: cli("purchases", "ingest", "--dry-run", "--json", *arguments)


def test_rows_whose_values_are_field_names_are_kept_in_both_subjects(read, read_lines):
    events = save("e.csv", f"{HEADER},unit,state,payer", f"{row()},points,completed,platform")
    lines = save(
        "l.csv",
        "user_id,receipt_id,product_id,timestamp,sorted_by,then_by,last_by",
        f"ann,r,{UUID(int=1)},{NOON},brand,category,name",
    )
    assert (read(events).json["valid"], read_lines(lines).json["valid"]) == (1, 1)


def test_a_message_with_a_word_for_null_makes_no_user_and_renames_no_game():
    batch = parsed(
        *(MILESTONE | {"userId": user} for user in ("NULL", "None", "123.0")),
        MILESTONE | {"eventType": "NULL"},
        *(MILESTONE | {"appName": name} for name in ("NULL", "None")),
    )
    assert [rejection.reason[:22] for rejection in batch.rejections] == [
        *("userId is missing", "userId is missing: 'No", "userId went through a "),
        "eventType is missing",
    ]
    assert [event.app_name for event in batch.events] == [None, "None"]


def test_a_line_with_words_for_null_has_no_zip_or_store_and_may_have_the_brand_none(read_lines):
    header = "user_id,receipt_id,product_id,timestamp,zip,store_name,brand"
    rest = f"{UUID(int=1)},{NOON}"
    lines = f"ann,r,{rest},N/A,null,None", f"ann,nan,{rest},,,", f"ann,r,{rest},2134.0,,"
    result = read_lines(save("l.csv", header, *lines))
    (sample,) = result.json["samples"]
    assert (sample["zip"], sample["store_name"], sample["brand"]) == (None, None, "None")
    assert "l.csv:3: receipt_id is missing" in result.stderr
    assert "l.csv:4: zip went through a float" in result.stderr


@pytest.mark.parametrize(
    ("name", "lines", "columns", "transaction"),
    [
        (
            "a.csv",
            ["USER_ID,APP_ID,TRANSACTION_ID,POINTS,UPDATED_AT,CREATED_AT", f"7,go,t,5,,{NOON}"],
            "POINTS, UPDATED_AT, CREATED_AT",
            "t",
        ),
        ("a.csv", ["Player Id;Game;Txn Id;Score;Date", f"7;go;t;5;{NOON}"], "Score, Date", "t"),
        ("a.csv", ["user_id,app_id,install_time", f"7,go,{NOON}"], "install_time", "install"),
        (
            "a.jsonl",
            [json.dumps({"type": "APP_INSTALL", "player": {"id": 7}, "app": "go", "ts": NOON})],
            "type, player.id, app, ts",
            "install",
        ),
    ],
)
def test_the_suggested_flags_load_the_file(read, name, lines, columns, transaction):
    refused = read(save(name, *lines))
    assert refused.exit_code != 0
    assert columns in refused.stderr
    flags = suggested(refused)
    result = read(name, *flags)
    (sample,) = result.json["samples"]
    assert list(sample.values())[:4] == ["7", "go", transaction, NOON]


def test_a_map_fills_two_fields_and_outranks_the_setting_and_our_own_name(read, monkeypatch):
    monkeypatch.setenv("PLAYGRAPH_FIELD_MAP", '{"sku": "appId"}')
    path = save("a.csv", f"{HEADER},sku,title", f"{row()},9,Chess")
    result = read(path, "--map", "title=appId", "--map", "title=app_name", "--map", "os=platform")
    assert column(result, "app_id") == column(result, "app_name") == ["Chess"]
    assert "--map names 'os', which no record has" in result.stderr


def test_set_fills_only_what_is_absent(read):
    untyped = without(INSTALL, "eventType")
    attribute = {"EventType": {"StringValue": "STREAK"}}
    events = [untyped | {"platform": platform} for platform in ("ios", " ", None, "NULL")]
    events.append({"MessageId": "1", "Body": json.dumps(untyped), "MessageAttributes": attribute})
    path = save("a.jsonl", *map(json.dumps, events))
    result = read(path, "--set", "platform=a=b", "--set", "event_type=APP_INSTALL")
    assert column(result, "platform") == ["ios", "a=b", "a=b", "a=b"]
    assert result.json["ignored_by_rule"] == {"event type STREAK": 1}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--map userId=player", "'player' is not one of our fields"),
        ("--map player", "THEIRS=OURS"),
        ("--set colour=red", "'colour' is not one of our fields"),
        ("--set platform", "FIELD=VALUE"),
        ("--timezone EST", "not a zone"),
        ("--rejects a.csv", "is an input"),
        ("--rejects link.csv", "is an input"),
        ("--rejects other.csv", "not a file of rejected records"),
        ("--rejects parts/r.csv parts", "inside one"),
        ("--rejects r.csv.gz", "plain text"),
        ("--rejects nowhere/r.csv", "Cannot write nowhere/r.csv"),
    ],
)
def test_a_wrong_flag_cannot_run_and_harms_no_file(read, flags, cause):
    names = [save(name, HEADER, row(points="x")) for name in ("a.csv", "other.csv", "parts/1.csv")]
    Path("link.csv").hardlink_to("a.csv")
    result = read("a.csv", *flags.split())
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    assert {Path(name).read_text() for name in names} == {f"{HEADER}\n{row(points='x')}\n"}


def test_a_spark_folder_is_read_with_its_partition_columns_and_without_its_markers(read):
    event = without(MILESTONE, "appId", "eventType") | {"timestamp": datetime(2026, 3, 1, 6)}  # noqa: DTZ001
    for folder in ("app_id=a%2Fb/platform=ios", "app_id=007/platform=__HIVE_DEFAULT_PARTITION__"):
        save(f"out/{folder}/.part-0.snappy.parquet.crc", "\0")
        pq.write_table(pa.Table.from_pylist([event]), f"out/{folder}/part-0.snappy.parquet")
    for marker in ("_SUCCESS", "_temporary/0/part-1.csv", "manifest", "day_$folder$"):
        save(f"out/{marker}", HEADER, row())
    result = read("out", "--set", "eventType=POINTS_AWARDED", "--timezone", "America/Chicago")
    assert result.exit_code == 0
    assert (column(result, "app_id"), column(result, "platform")) == (["007", "a/b"], [None, "ios"])
    assert column(result, "timestamp") == [NOON, NOON]
    assert "Skipped in out, as not data: _SUCCESS, _temporary/0/part-1.csv, " in result.stderr
    assert "and 1 more" in result.stderr


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["_SUCCESS"], "no data files"), (["part-0.csv", "_delta_log/0.json"], "deleted rows")],
)
def test_a_folder_without_data_or_with_deleted_rows_cannot_run(read, names, cause):
    for name in names:
        save(f"out/{name}", HEADER, row())
    result = read("out")
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_an_s3_address_is_a_folder_or_one_file(read, monkeypatch):
    pq.write_table(pa.Table.from_pylist([MILESTONE]), "a.parquet")
    objects = {
        "out/_SUCCESS": b"",
        "out/platform=ios/0.csv.gz": gzip.compress(f"{HEADER}\n{row()}\n".encode()),
        "out/platform=web/1.parquet": Path("a.parquet").read_bytes(),
        "outside/_2.csv": f"{HEADER}\n{row(points='x')}\n".encode(),
    }
    with mocked_aws(monkeypatch) as aws:
        s3 = aws.client("s3")
        s3.create_bucket(Bucket="bucket")
        for key, content in objects.items():
            s3.put_object(Bucket="bucket", Key=key, Body=content)
        folder, one, none = (read(f"s3://bucket/{key}") for key in ("out", "outside/_2.csv", "no/"))
    assert (folder.exit_code, column(folder, "platform")) == (0, ["ios", "web"])
    assert one.stderr.startswith("s3://bucket/outside/_2.csv:2: points")
    assert (none.exit_code, "no data file" in none.stderr) == (2, True)


def test_a_cause_is_shown_five_times_whatever_it_quotes_and_then_counted(read):
    rows = [row(points=f"it's {n}" if n % 2 else f"x{n}") for n in range(1500)]
    result = read(save("a.csv", HEADER, *rows, row(user="")))
    lines = result.stderr.splitlines()
    assert [line.split(":")[1] for line in lines[:6]] == ["2", "3", "4", "5", "6", "1502"]
    assert lines[6].startswith("1,495 more, 1,500 in all, rejected like this: points is not")
    assert len(lines) == 8


@pytest.mark.parametrize("kept", ["r.csv", "r.tsv", "r.jsonl"])
def test_rejects_stay_rejected_until_mended_and_then_load_with_the_same_flags(read, kept):
    theirs = HEADER.replace("userId", "player")
    rows = (
        row("=1+1", "lots"),
        row("''=x", "lots"),
        row("wide", "1,250"),
        row("Zo\udceb"),
        row("ok"),
    )
    table = save("in/platform=ios/a.csv", theirs, *rows)
    bad = without(MILESTONE, "userId") | {"points": "lots"}
    typed = {"EventType": {"StringValue": "POINTS_AWARDED"}}
    body = json.dumps(without(bad, "eventType") | {"player": "attribute"})
    documents = save(
        "b.jsonl",
        json.dumps(bad | {"player": "nested", "timestamp": {"seconds": 1772366400}}),
        json.dumps({"MessageId": "1", "Body": body, "MessageAttributes": typed}),
        json.dumps(MILESTONE | {"player": "broken"}).replace(": 50", ": lots"),
    )
    pq.write_table(pa.Table.from_pylist([bad | {"player": 7, "timestamp": NOW}]), "c.parquet")
    flags = "--map", "player=userId", "--encoding", "utf-8"

    first = read(table, documents, "c.parquet", *flags, "--rejects", f"first-{kept}")
    unmended = read(f"first-{kept}", *flags, "--rejects", kept)
    text = Path(kept).read_text()
    for wrong, right in (('": lots', '": 5'), ("lots", "5"), ("1,250", "1250"), ("\ufffd", "ë")):
        text = text.replace(wrong, right)
    Path(kept).write_text(text)
    mended = read(kept, *flags)

    assert (first.json["valid"], first.json["rejected"]) == (1, 8)
    assert (unmended.json["valid"], unmended.json["rejected"]) == (0, 8)
    assert (mended.exit_code, mended.json["unknown_fields"]) == (0, {"userId": 1})
    users = ["=1+1", "'=x", "wide", "Zoë", "nested", "attribute", "broken", "7"]
    assert column(mended, "user_id") == users
    assert column(mended, "platform")[:4] == ["ios"] * 4


def test_a_table_of_rejects_gives_the_cause_and_holds_no_formula(read):
    path = save("a.csv", f"{HEADER},@note", f"{row('=cmd()', 'x')},+1", "=1,2,3,4,5,6,7,8")
    read(path, "--rejects", "r.csv")
    header, first, second = csv.reader(Path("r.csv").read_text("utf-8-sig").splitlines())
    assert first[:2] == ["a.csv:2", "points is not a whole number from 0 to 2147483647: 'x'"]
    assert not any(cell.startswith(("=", "+", "@")) for cell in header + first + second)


def test_a_namespace_and_a_catalogue_make_a_shops_export_loadable(read_lines):
    rows = [f"h,b,{item},{NOON},{brand}" for item, brand in ((17, ""), (17, "Own"), (99, ""))]
    lines = save("l.csv", "household,basket,sku,date,brand", *rows, f"h,b,{UUID(int=1)},{NOON},")
    catalogue = save(
        "p.csv", "sku,title,brand,aisle", "17,Milk,Acme,Dairy", "17,Milk,Acme,Dairy", "17,Tea,,"
    )
    flags = [*suggested(read_lines(lines)), "--map", "title=name", "--map", "aisle=category"]
    assert "--product-namespace" in read_lines(lines, *flags).stderr

    flags += ["--products", catalogue, "--set", "category=Other", "--product-namespace"]
    result, other_shop = read_lines(lines, *flags, "corner"), read_lines(lines, *flags, "mall")

    milk, _, unlisted, real = column(result, "product_id")
    assert (milk, real) == ("31e69158-08d3-55cf-895d-7c938d53b3b1", str(UUID(int=1)))
    assert len({milk, unlisted, *column(other_shop, "product_id")[:3]}) == 4
    assert column(result, "name") == ["Milk", "Milk", None, None]
    assert column(result, "brand") == ["Acme", "Own", None, None]
    assert column(result, "category") == ["Dairy", "Dairy", "Other", "Other"]
    assert (result.json["lines_not_in_catalogue"], result.json["catalogue_rows_rejected"]) == (2, 1)
    assert (result.exit_code, "p.csv:4: an earlier row" in result.stderr) == (1, True)
    assert "no record has" not in result.stderr


class Unwatched:
    say = rejected = advanced = staticmethod(lambda *_: None)


@pytest.mark.parametrize("padding", ["x" * 40_000, [[{}] * 300] * 2], ids=["text", "nested"])
def test_a_batch_ends_early_when_its_records_are_large(padding):
    Path("a.jsonl.gz").write_bytes(gzip.compress((json.dumps({"id": padding}) + "\n").encode() * 5))
    sizes = []
    source = Input(["a.jsonl.gz"], FieldMatcher(["id"]), Expected({}), Unwatched())
    source.load(lambda records: sizes.append(len(records)) or Report(), max_bytes=100_000)
    assert sizes == [2, 2, 1]
