import hashlib
import json
import os
from pathlib import Path
from unittest.mock import Mock

import pytest
from more_itertools import sliced

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.records import publishing
from playgraph_dagster.records.bundles import Bundle, pack
from playgraph_dagster.records.layout import SCRATCH
from playgraph_dagster.records.manifest import Manifest
from playgraph_dagster.snapshots.layout import staging_folder
from playgraph_dagster.storage.store import File
from tests.support.aws import client_error
from tests.support.records import new_database, published

MONDAY = {"ALL.json": b"monday", "player/ann.json": b"ann 1", "player/gone.json": b"gone"}
TUESDAY = {"ALL.json": b"tuesday", "meta/new.json": b"new", "player/ann.json": b"ann 2"}


def stage(outputs, contents):
    """The snapshot's id and the bundle's path."""
    snapshot = f"20260601T000000000Z-{hashlib.sha256(repr(contents).encode()).hexdigest()[:12]}"
    with outputs.writing(path := f"{staging_folder(snapshot)}/records-0.parquet") as sink:
        pack((File(name, sliced(text, 1 << 20)) for name, text in contents.items()), sink)
    return snapshot, path


def publish(outputs, contents):
    (snapshot, path), database = stage(outputs, contents), new_database()
    manifest = Manifest(format=1, snapshot=snapshot, at="")
    with outputs.lock():
        return publishing.publish(
            outputs, database, manifest, [Bundle(outputs, path, database.folder)]
        )


def break_writes(outputs, monkeypatch, breaks):
    """Make the store itself refuse each write for whose path `breaks` is true."""
    if outputs.location.startswith("s3://"):

        def refuse(params, **_):
            if breaks(params["Key"].removeprefix("daily/")):
                raise client_error("InternalError")

        for call in ("PutObject", "CompleteMultipartUpload"):
            outputs.client.meta.events.register(f"provide-client-params.s3.{call}", refuse)
        return

    def replace(source, target, replace=Path.replace):
        if breaks(target.relative_to(outputs.location).as_posix()):
            raise OSError("Input/output error")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)


def test_files_that_a_new_build_does_not_write_are_removed_and_the_users_own_stay(outputs):
    publish(outputs, MONDAY)
    outputs.write("player/notes.json", b"mine")
    publish(outputs, TUESDAY)

    assert published(outputs) == TUESDAY
    assert outputs.files_under("player") == ["player/ann.json", "player/notes.json"]


@pytest.mark.parametrize("path", ["ALL.json", "_manifest.json"])
def test_a_users_file_in_the_way_stops_the_build_and_is_untouched(outputs, path):
    outputs.write(path, b'{"mine": true}')

    with pytest.raises(PlayGraphError, match=f"did not write.*{path}"):
        publish(outputs, MONDAY)

    assert (outputs.read(path), outputs.files_under("player")) == (b'{"mine": true}', [])


@pytest.mark.parametrize("path", ["meta/new.json", "_manifest.json"])
@pytest.mark.parametrize("before", [MONDAY, {}])
def test_a_write_that_fails_midway_puts_the_last_build_back(outputs, monkeypatch, path, before):
    if before:
        publish(outputs, before)
    break_writes(outputs, monkeypatch, path.__eq__)

    with pytest.raises(OutageError) as failure:
        publish(outputs, TUESDAY)

    assert "two builds" not in str(failure.value)
    assert {name: outputs.read(name) for name in outputs.existing([*MONDAY, *TUESDAY])} == before


@pytest.mark.parametrize("path", ["player/ann.json", "_manifest.json"])
@pytest.mark.parametrize("following", [MONDAY, TUESDAY])
def test_where_the_last_build_cannot_be_put_back_the_next_mends_it(
    outputs, monkeypatch, path, following
):
    publish(outputs, MONDAY)
    if path == "_manifest.json":
        outputs.delete([stage(outputs, MONDAY)[1]])
    manifest, broken = outputs.read("_manifest.json"), [path]
    break_writes(outputs, monkeypatch, broken.__contains__)

    with pytest.raises(OutageError, match="may hold files of two builds"):
        publish(outputs, TUESDAY)

    assert (outputs.read("_manifest.json"), outputs.read("meta/new.json")) == (manifest, b"new")
    for name in MONDAY:
        assert outputs.read(name) in (MONDAY[name], TUESDAY.get(name, b"gone"))

    broken.clear()
    publish(outputs, following)

    assert published(outputs) == following
    assert outputs.existing([*MONDAY, *TUESDAY]) == set(following)


def test_a_file_that_an_interrupt_kept_from_being_removed_goes_with_the_next_build(
    folder, monkeypatch
):
    publish(folder, MONDAY)
    with monkeypatch.context() as patch:
        patch.setattr(folder, "delete", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            publish(folder, TUESDAY)

    publish(folder, TUESDAY)

    assert folder.files_under("player") == ["player/ann.json"]
    assert b"gone" not in folder.read(f"{SCRATCH}/ours.json")


@pytest.mark.parametrize("lost", ["_manifest.json", f"{SCRATCH}/ours.json"])
def test_our_files_are_still_known_without_the_manifest_or_without_the_ledger(folder, lost):
    publish(folder, MONDAY)
    folder.write(lost, b"{half")
    publish(folder, TUESDAY)

    assert folder.files_under("player") == ["player/ann.json"]


def test_the_output_of_a_newer_version_is_left_alone(folder):
    folder.write("_manifest.json", json.dumps({"format": 2, "snapshot": "x"}).encode())

    with pytest.raises(PlayGraphError, match="newer PlayGraph"):
        publish(folder, MONDAY)


def test_only_the_files_whose_content_changed_are_written(outputs, monkeypatch):
    publish(outputs, MONDAY)
    break_writes(outputs, monkeypatch, lambda path: path in ("ALL.json", "player/gone.json"))

    assert publish(outputs, changed := MONDAY | {"player/ann.json": b"ann 2"}).written == 1
    assert published(outputs) == changed


@pytest.mark.parametrize("content", [None, b"", b"ann X"])
def test_a_file_that_somebody_removed_or_edited_is_written_again(folder, content):
    publish(folder, MONDAY)
    file = Path(folder.location, "player/ann.json")
    file.unlink()
    if content is not None:
        file.write_bytes(content)
        os.utime(file, (0, file.stat().st_mtime + 1))

    assert publish(folder, MONDAY).written == 1
    assert published(folder) == MONDAY


def test_a_file_larger_than_a_chunk_is_published_whole_after_one_that_is_skipped(outputs):
    large = {"ALL.json": os.urandom(9 << 20), "meta/go.json": b"1"}
    publish(outputs, large)

    publish(outputs, large := large | {"meta/go.json": os.urandom(9 << 20)})

    assert published(outputs) == large


def test_damage_at_any_byte_of_a_bundle_is_named_or_harmless(folder):
    _, path = stage(folder, MONDAY)
    whole, named = folder.read(path), 0

    for place in range(len(whole)):
        folder.write(
            path, whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :], durable=False
        )
        try:
            found = dict(Bundle(folder, path, Path()).files())
        except PlayGraphError as error:
            named += 1
            assert "records-0.parquet" in str(error)  # noqa: PT017
        else:
            assert found == MONDAY

    assert named > len(whole) / 5
