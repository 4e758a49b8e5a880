import gzip
import io
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from playgraph_dagster.cli.output import print_stream
from playgraph_dagster.corrections import milestone_list
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.listed import read_user_ids_at
from playgraph_dagster.ingestion.rejects import RejectsFile
from playgraph_dagster.sources.files.tables import unguarded
from playgraph_dagster.sources.records import Record, Rejection
from playgraph_dagster.storage.spreadsheets import inert
from tests.support.aws import mocked_aws

AWKWARD = [
    "-Nq7",
    "=1+1",
    "@me",
    "+44",
    "'-own",
    "''=own",
    "'tis",
    "007",
    "a,b",
    "a;b",
    'a"b',
    "a|b",
]


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def read(content):
    Path("users").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_user_ids_at("users")


@pytest.mark.parametrize(
    "content",
    [
        "007\nu2\n",
        "\ufeff 007 \r\n\r\nu2\r\n007",
        '"User ID"\n"007"\n"u2"\n',
        "007\nuser_id\nu2\n",
        "user_id\n007\n\ufeffUserId\nu2\n",
        "007\n" * 60 + "user_id\nu2\n",
        "007,\nu2,\n",
        '="007"\nu2',
        "name;USER_ID\nSmith, A;007\n;\nB;u2\n",
        "user_id\tname\n007\tA\nu2\tB\n",
        "user_id|since\n007|2026-01-01\nu2|2026-01-02\n",
        "sep=;\nWho opted out;\n\nuser_id;since\n007;\nu2;\n",
        "007\nuser_id,since\nu2,2026-01-02\n",
        "user_id,since\n007,2026-01-01\nsince,user_id\n2026-01-02,u2\n",
        'note,user_id\n"two\r\nlines",007\n,u2\n',
        '{"user_id": "007"}\n{"userId": "u2", "why": "asked"}\n',
        '[{"user_id": "007"}, {"user_id": "u2"}]',
        gzip.compress(b"007\nu2\n"),
        parquet(user_id=["007", "u2"], points=[1, 2]),
    ],
    ids=lambda content: ascii(content[:30]) if isinstance(content, str) else "binary",
)
def test_a_list_as_people_and_programs_save_it(content):
    assert read(content) == ["007", "u2"]


def test_an_id_with_a_remark_above_a_table_is_no_title():
    listed = read("Opted out by 2026\nu4 asked by phone\nuser_id,date\nu2,2026\n")

    assert listed == ["u4 asked by phone", "u2"]


def test_a_plain_list_has_no_title_and_its_ids_may_hold_a_bar():
    assert read("Ann Lee\nuser_id\nauth0|17\n") == ["Ann Lee", "auth0|17"]


@pytest.mark.parametrize(
    "content",
    [
        "u1\nu2,Bob\n",
        "u1\nu2;Bob\n",
        "user_id\nu1,u2\n",
        "\nu1,Bob\nuser_id,name,since\nu2,Al,\n",
        "name,user_id\nBob,\n",
        "u1\nNULL\n",
        "u1\n9.91214E+15\n",
        'u1\n"u2\n',
        'u1\n"u2\nu3\n',
        'u1\n"u2\nu3"\n',
        'user_id,note\nu1,"a\nu2,b"\n',
        'user_id,note\nu1,"a\nu2,b\nu3,c"\n',
        '{"user_id": "u1"}\n{"user_id": "u',
        '{"user_id": "u1"}\n{"email": "a@b.c"}\n',
        '{"user_id": "u1"}\n{"user_id": "u2", "userId": "u3"}\n',
        b"u1\n" + "u2".encode("utf-16-le"),
    ],
)
def test_a_list_that_cannot_be_read_whole_is_refused_with_its_line(content):
    with pytest.raises(PlayGraphError, match="users:2: "):
        read(content)


@pytest.mark.parametrize("content", ["", " \n\n", "user_id\n", "user_id,since\n", "[]"])
def test_a_list_without_an_id_is_refused(content):
    with pytest.raises(PlayGraphError, match="users has 0 ids"):
        read(content)


def test_a_blank_name_is_not_the_current_folder():
    read("u1\n")

    with pytest.raises(PlayGraphError, match="has no name"):
        read_user_ids_at("")


def test_enqueue_takes_a_list_in_s3(cli, monkeypatch):
    with mocked_aws(monkeypatch) as aws:
        (s3 := aws.client("s3")).create_bucket(Bucket="bucket")
        s3.put_object(Bucket="bucket", Key="users.txt", Body=b"u1\n")

        result = cli("purchases", "enqueue", "s3://bucket/users.txt", "--dry-run", "--json")

    assert (result.exit_code, '"u1"' in result.stdout) == (0, True), result.stderr


def test_a_folder_of_parts_is_one_list():
    Path("unload").mkdir()
    for name, text in {"0.csv": "user_id\nu1\n", "1.csv": "u2\n", "_SUCCESS": "ok"}.items():
        Path("unload", name).write_text(text)

    assert read_user_ids_at("unload") == ["u1", "u2"]


@pytest.mark.parametrize("as_csv", [True, False])
@pytest.mark.parametrize("columns", [["user_id"], ["user_id", "app_id", "transaction_id"]])
def test_what_we_print_is_read_back(capsys, columns, as_csv):
    print_stream(columns, ([id] * len(columns) for id in AWKWARD), as_csv)

    assert read(capsys.readouterr().out) == AWKWARD
    if len(columns) > 1:
        named = milestone_list.named(None, None, None, None, "users")
        assert [(m.user_id, m.transaction_id) for m in named] == [(id, id) for id in AWKWARD]


def test_the_guard_comes_off_any_text_as_it_went_on():
    texts = list(map("".join, product(["", *"' \t\n=+-@a"], repeat=4)))

    assert [unguarded(inert(text)) for text in texts] == texts


def test_a_file_of_rejected_records_is_read_back():
    file = RejectsFile(Path("rejected.csv"))
    file.write([(Rejection("a:1", "why"), Record("a:1", {"userId": id})) for id in AWKWARD], {})
    file.close()

    assert read_user_ids_at("rejected.csv") == AWKWARD
