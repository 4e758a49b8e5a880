import errno
import threading
from pathlib import Path

import pytest

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.records.layout import SCRATCH, open_records
from playgraph_dagster.storage import output_bucket, output_folder
from playgraph_dagster.storage.outputs import File, in_parallel
from tests.support.aws import client_error
from tests.support.records import BUCKET
from tests.support.waiting import wait_for


def test_files_are_written_listed_and_deleted(outputs):
    outputs.write("a.json", b"1")
    outputs.write_all([File("a.json", b"2"), File("p/b.json", b"3"), File("p/q/c.json", b"4")])
    outputs.delete(["p/b.json", "never/there.json"])

    assert (outputs.read("a.json"), outputs.read("p/b.json")) == (b"2", None)
    assert outputs.files_under("p") == ["p/q/c.json"]
    assert outputs.existing(["a.json", "p/b.json", "p/q/c.json"]) == {"a.json", "p/q/c.json"}


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", "..\\x", "c:x", ""])
def test_a_path_cannot_leave_the_output(folder, path):
    with pytest.raises(PlayGraphError, match="out of the output"):
        folder.delete([path])


@pytest.mark.parametrize("location", ["gs://bucket/x", "", " "])
def test_an_output_of_another_kind_is_refused(location):
    with pytest.raises(PlayGraphError, match="neither a folder nor s3://"):
        open_records(location)


def test_the_pool_has_25_writers_at_work():
    everyone = threading.Barrier(25, timeout=60)

    assert (
        len(set(in_parallel(lambda _: (everyone.wait(), threading.get_ident())[1], range(50))))
        == 25
    )


def test_the_lock_admits_one_holder_at_a_time(outputs):
    rival = open_records(outputs.location)
    with outputs.lock(), pytest.raises(PlayGraphError, match="Another build"), rival.lock(0):
        pass
    with rival.lock(0):
        rival.write("a.json", b"1")


def test_nothing_in_a_folder_is_open_to_other_accounts(folder):
    folder.write("snapshots/x/a.parquet", b"1")
    with folder.lock():
        folder.write_all([File("player/a.json", b"1")])

    root = Path(folder.location)
    assert [path for path in [root, *root.rglob("*")] if path.stat().st_mode & 0o007] == []


def test_a_full_disk_changes_no_file_in_a_folder(folder, monkeypatch):
    folder.write("a.json", b"old")
    create = output_folder._create

    def fill_up(path, content):
        if path.name == "b.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        create(path, content)

    monkeypatch.setattr(output_folder, "_create", fill_up)
    with pytest.raises(OSError, match="No space"):
        folder.write_all([File("a.json", b"new"), File("p/b.json", b"new")])

    assert (folder.read("a.json"), folder.files_under(SCRATCH)) == (b"old", [])


def test_an_object_is_private_and_has_its_content_type(bucket):
    bucket.write("ops/report.html", b"<p>")

    key = {"Bucket": BUCKET, "Key": "daily/ops/report.html"}
    assert bucket.client.head_object(**key)["ContentType"] == "text/html"
    grants = bucket.client.get_object_acl(**key)["Grants"]
    assert [grant["Grantee"]["Type"] for grant in grants] == ["CanonicalUser"]


def test_a_missing_bucket_is_named(bucket):
    with pytest.raises(OutageError, match=r"s3://elsewhere.*NoSuchBucket"):
        open_records("s3://elsewhere").read("a.json")


def test_a_dead_holders_lock_on_a_bucket_runs_out(bucket, monkeypatch):
    bucket.write(f"{SCRATCH}/lock", b"left by a killed build")
    monkeypatch.setattr(output_bucket, "LEASE_SECONDS", 0.5)

    with bucket.lock(60):
        assert bucket.read(f"{SCRATCH}/lock") != b"left by a killed build"


def test_a_holder_renews_its_lock_and_stops_writing_once_it_cannot(bucket, monkeypatch):
    monkeypatch.setattr(output_bucket, "LEASE_SECONDS", 0.5)
    rival = open_records(bucket.location)

    def refuse_renewals(params, **_):
        if "IfMatch" in params:
            raise client_error("PreconditionFailed")

    def write_is_refused():
        try:
            bucket.write("a.json", b"1")
        except OutageError as error:
            return "could not be renewed" in str(error)

    with bucket.lock():
        first = rival.read(f"{SCRATCH}/lock")
        wait_for(lambda: rival.read(f"{SCRATCH}/lock") != first)
        bucket.client.meta.events.register("provide-client-params.s3.PutObject", refuse_renewals)
        wait_for(write_is_refused)
