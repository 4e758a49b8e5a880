import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ReadTimeoutError

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.records.layout import SCRATCH, open_records
from playgraph_dagster.storage.lease import LEASE_SECONDS
from playgraph_dagster.storage.store import File, in_parallel
from tests.support.aws import client_error
from tests.support.disk import fill_disk
from tests.support.records import BUCKET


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
    fill_disk(monkeypatch, name="b.json")

    with pytest.raises(OutageError, match=r"out/p/b\.json could not be written: No space.*room"):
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


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time", SimpleNamespace(sleep=(pauses := []).append))
    return pauses


def spoil_replies(bucket, statuses):
    """The next writes are carried out, and yet answered with these. `None` is a timeout."""
    get_response = bucket.client._endpoint._do_get_response

    def spoiled(request, operation, context):
        real = get_response(request, operation, context)
        if operation.name != "PutObject" or not statuses:
            return real
        if (status := statuses.pop(0)) is None:
            return None, ReadTimeoutError(endpoint_url=request.url)
        error = {"Error": {"Code": {500: "InternalError", 503: "SlowDown"}[status]}}
        return (AWSResponse(request.url, status, {}, SimpleNamespace(stream=list)), error), None

    bucket.client._endpoint._do_get_response = spoiled


def test_a_spell_of_s3s_own_errors_is_waited_out(bucket, pauses):
    spoil_replies(bucket, [500, 503] * 3)

    bucket.write("a.json", b"1")

    assert len(pauses) == 6


def test_a_silent_s3_is_given_up_on_after_three_timeouts(bucket, pauses):
    spoil_replies(bucket, [None] * 8)

    with pytest.raises(OutageError, match="Read timeout"):
        bucket.write("a.json", b"1")
    assert len(pauses) == 2


class SteppedClock:
    """Time passes only by a sleep, or when the test lets a renewal fall due."""

    def __init__(self):
        self.seconds = 0
        self._turns = threading.Barrier(2, timeout=60)

    def now(self):
        return self.seconds

    def sleep(self, seconds):
        self.seconds += seconds * 50  # Few requests reach the end of a lease.

    def wait_for(self, done, seconds):
        try:
            self._turns.wait()  # The keeper is idle.
            self._turns.wait()  # The test lets it go on.
        except threading.BrokenBarrierError:
            return done.wait()
        self.seconds += seconds
        return False

    @contextmanager
    def stepping(self):
        def renew():
            self._turns.wait()
            self._turns.wait()

        self._turns.wait()
        try:
            yield renew
        finally:
            self._turns.abort()


def test_a_dead_holders_lock_on_a_bucket_runs_out(bucket):
    bucket.write(f"{SCRATCH}/lock", b"left by a killed build")
    bucket.clock = clock = SteppedClock()

    with pytest.raises(PlayGraphError, match="Another build"), bucket.lock(LEASE_SECONDS):
        pass
    with bucket.lock(), clock.stepping():
        assert bucket.read(f"{SCRATCH}/lock") != b"left by a killed build"


def test_a_holder_renews_its_lock_and_stops_writing_once_it_cannot(bucket):
    bucket.clock = clock = SteppedClock()

    def refuse_renewals(params, **_):
        if "IfMatch" in params:
            raise client_error("PreconditionFailed")

    with bucket.lock(), clock.stepping() as renew:
        while clock.now() <= LEASE_SECONDS:
            before = bucket.read(f"{SCRATCH}/lock")
            renew()
            assert bucket.read(f"{SCRATCH}/lock") != before

        bucket.client.meta.events.register("provide-client-params.s3.PutObject", refuse_renewals)
        half_time = clock.now() + LEASE_SECONDS / 2
        while clock.now() <= half_time:
            bucket.write("a.json", b"1")
            renew()

        with pytest.raises(OutageError, match="could not be renewed"):
            bucket.write("a.json", b"2")
        with pytest.raises(OutageError, match="could not be renewed"):
            bucket.delete(["a.json"])
        with pytest.raises(OutageError, match="could not be renewed"), bucket.writing("a.json"):
            pass
    assert bucket.read("a.json") == b"1"


@pytest.mark.usefixtures("pauses")
@pytest.mark.parametrize("attempts_lost", [1, 3])
def test_a_holder_knows_its_own_lock_after_a_lost_reply(bucket, attempts_lost):
    bucket.clock = clock = SteppedClock()
    spoil_replies(bucket, lost := [None])

    with bucket.lock(0), clock.stepping() as renew:
        lost += [None] * attempts_lost
        while clock.now() <= LEASE_SECONDS:
            renew()
        bucket.write("a.json", b"1")
        lost += [None] * attempts_lost
        renew()

    assert bucket.read(f"{SCRATCH}/lock") is None


def test_a_holder_does_not_take_a_rivals_lock_for_its_own(bucket):
    bucket.clock = clock = SteppedClock()

    with bucket.lock(0), clock.stepping() as renew:
        bucket.write(f"{SCRATCH}/lock", b"a rival's")
        while clock.now() <= LEASE_SECONDS:
            renew()
        with pytest.raises(OutageError, match="could not be renewed"):
            bucket.write("a.json", b"1")

    assert bucket.read(f"{SCRATCH}/lock") == b"a rival's"
