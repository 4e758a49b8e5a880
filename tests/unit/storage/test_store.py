import gzip
import io
import random
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.storage.staging import Staging
from playgraph_dagster.storage.store import console_link, files_at, open_store
from tests.support.aws import client_error, mocked_aws
from tests.support.disk import fill_disk


@pytest.fixture
def bucket(monkeypatch):
    with mocked_aws(monkeypatch) as aws:
        aws.client("s3").create_bucket(Bucket="bucket")
        yield open_store("s3://bucket/data/")


@pytest.fixture
def folder(tmp_path):
    return open_store(str(tmp_path / "data"))


@pytest.fixture(params=["folder", "bucket"])
def store(request):
    return request.getfixturevalue(request.param)


def test_parquet_is_written_and_read_as_a_stream(store):
    table = pa.table({"n": range(100_000)})
    with store.writing("a/b.parquet") as file:
        pq.write_table(table, file, row_group_size=10_000)
        assert store.read("a/b.parquet") is None

    with store.reading("a/b.parquet") as file:
        assert pq.ParquetFile(file).read_row_group(7) == table.slice(70_000, 10_000)


@pytest.mark.parametrize("text", ["", "é\nb\n"])
def test_text_goes_through_a_wrapper_that_closes_the_stream(store, text):
    with store.writing("a.txt") as file, io.TextIOWrapper(file, "utf-8") as lines:
        lines.write(text)

    with store.reading("a.txt") as file:
        assert io.TextIOWrapper(file, "utf-8").read() == text


def test_a_stream_that_fails_leaves_the_old_file(store):
    def fail_midway():
        with store.writing("a.txt") as file, io.TextIOWrapper(file, "utf-8") as lines:
            lines.write("half")
            raise KeyboardInterrupt

    store.write("a.txt", b"old")
    with pytest.raises(KeyboardInterrupt):
        fail_midway()

    assert (store.read("a.txt"), store.files_under("")) == (b"old", ["a.txt"])


def test_a_large_object_goes_up_in_parts_before_it_is_whole(bucket, monkeypatch):
    monkeypatch.setattr("playgraph_dagster.storage.bucket.PART_BYTES", 5 << 20)
    content, parts = random.Random(1).randbytes(6 << 20), []
    bucket.client.meta.events.register("after-call.s3.UploadPart", lambda **_: parts.append(1))

    with bucket.writing("a.bin") as file:
        file.write(content)
        assert len(parts) == 1

    assert bucket.read("a.bin") == content


def test_a_role_that_cannot_abort_an_upload_still_sees_the_first_error(bucket):
    def refuse(**_):
        raise client_error("AccessDenied")

    bucket.client.meta.events.register("provide-client-params.s3.AbortMultipartUpload", refuse)
    with pytest.raises(LookupError), bucket.writing("a.bin"):
        raise LookupError
    with bucket.writing("empty"):
        pass

    assert bucket.files_under("") == ["empty"]


def test_an_object_replaced_while_it_is_read_is_an_error(bucket):
    bucket.write("a.bin", b"1" * 1_000_000)
    with bucket.reading("a.bin") as file:
        file.read(1)
        bucket.write("a.bin", b"2" * 1_000_000)
        with pytest.raises(OutageError, match=r"data/a\.bin could not be read.*Precondition"):
            file.seek(900_000)


def test_a_missing_file_is_named_and_a_parsers_error_stays_its_own(store):
    with pytest.raises(OutageError, match=r"data/a\.gz could not be read"), store.reading("a.gz"):
        pass
    store.write("a.gz", b"plain text")
    with pytest.raises(gzip.BadGzipFile), store.reading("a.gz") as file:
        gzip.GzipFile(fileobj=file).read()


def test_a_listing_has_sizes_and_times(store):
    assert list(store.files()) == []
    store.write("a", b"1")
    store.write("at=12:00/b", b"22")

    files = sorted(store.files())

    assert [(file.path, file.size) for file in files] == [("a", 1), ("at=12:00/b", 2)]
    assert all(abs(utc_now() - file.written_at) < timedelta(hours=1) for file in files)
    assert [file.path for file in store.files(recursive=False)] == ["a"]


@pytest.mark.parametrize(
    ("name", "found"),
    [("day", ["x/1.csv"]), ("day/", ["x/1.csv"]), ("day/x/1.csv", ["1.csv"])],
)
def test_a_location_is_a_file_or_all_under_it(store, name, found):
    store.write("day/x/1.csv", b"1")
    store.write("day2/2.csv", b"2")

    source, files = files_at(f"{store.location}/{name}")

    assert [file.path for file in files] == found
    assert source.read(found[0]) == b"1"


def test_the_consoles_folders_are_not_files(bucket):
    bucket.client.put_object(Bucket="bucket", Key="data/day/", Body=b"")

    assert files_at("s3://bucket")[1] == []


def test_a_full_disk_names_the_file_and_the_cure(folder, monkeypatch):
    fill_disk(monkeypatch, room_bytes=2)

    with pytest.raises(OutageError, match=r"data/a could not be written: No space.*room on its"):
        folder.write("a", b"whole")


def keep(content, location, name):
    store = Staging(location).store
    with store.writing(name) as file:
        file.write(content.read())
    return store.address(name)


def test_staged_and_kept_files_are_private(tmp_path):
    root = tmp_path / "staging"
    Staging(str(root)).put(b"x")
    kept = keep(io.BytesIO(b"x"), str(root), "rejected/a.csv")

    assert Path(kept).read_bytes() == b"x"
    assert [path for path in [root, *root.rglob("*")] if path.stat().st_mode & 0o027] == []


def test_a_kept_object_has_a_link(bucket):
    kept = keep(io.BytesIO(b"x"), "s3://bucket/data", "a.csv")

    assert console_link(kept).endswith("/s3/object/bucket?prefix=data%2Fa.csv")
    with pytest.raises(OutageError, match=r"s3://absent/a\.csv could not be written.*NoSuchBucket"):
        keep(io.BytesIO(b"x"), "s3://absent", "a.csv")


@pytest.mark.parametrize(
    "location",
    [
        *[
            "s3://",
            "s3:///prefix",
            "s3:/bucket",
            "s3:bucket",
            "S3://bucket",
            "s3//bucket",
            "s3;//b",
        ],
        *[
            "s3:\\\\bucket",
            "s3://s3://bucket",
            "s3://my bucket",
            "s3://bucket/data ",
            "s3://b/data'",
        ],
        *["gs://bucket", "s3a://bucket", "abfs:/box", "https://b.invalid", "b.s3.amazonaws.com/x"],
        *["arn:aws:s3:::bucket", '"s3://bucket"', "'folder'", " s3://bucket", "folder ", "$HOME/x"],
    ],
)
def test_a_wrong_location_names_its_setting(location):
    with pytest.raises(PlayGraphError, match=r"neither a folder.*PLAYGRAPH_STAGING_URL"):
        Staging(location)


@pytest.mark.parametrize("folder", ["s3", "s3/bucket", "Zoë's files", "run-10:30/x", "./s3:/old"])
def test_an_odd_name_is_still_a_folder(folder):
    assert open_store(folder).location == str(Path(folder).absolute())


@pytest.mark.parametrize("location", ["s3://id:sec/ret@bucket/x", "https://b.invalid/x?sig=secret"])
def test_a_refused_address_is_shown_without_its_secret(location):
    with pytest.raises(PlayGraphError, match=r"^'(s3://bucket/x|https://b.invalid/x)' is neither"):
        open_store(location)


def test_staging_in_a_folder_imports_nothing_heavy(tmp_path):
    script = f"""
import sys
from playgraph_dagster.storage.staging import Staging
Staging({str(tmp_path)!r}).probe()
print(sorted({{"boto3", "filelock", "smart_open"}} & set(sys.modules)))
"""
    root = Path(__file__).parents[3]

    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "[]\n"
