import subprocess
import sys

import pytest
from google.protobuf.struct_pb2 import Struct

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.purchases.feeds import receipts
from playgraph_dagster.purchases.feeds.settings import OUR_DESCRIPTOR_SET, Feed, KafkaSettings
from tests.support.play_model import NOW
from tests.support.purchase_feeds import FRAMING, as_receipts, factoid_bytes, receipt_bytes
from tests.support.purchase_model import line

ITEM = line("r1", 3, store_name="Corner")
(RECEIPT,) = as_receipts([ITEM])
SECOND = FRAMING[:5] + b"\x02\x02"  # The second message of its file.

THEIR_RECEIPT = """syntax = "proto3"; package theirs;
message Item { bytes fido = 9; string description = 1; }
message Scan { repeated Item items = 1; int64 purchase_date = 2; int64 user_id = 3; string id = 4;
  string scan_date = 5; string store_name = 6; string zip = 7; }
"""


THEIR_FACTOID = """syntax = "proto3"; package theirs;
import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
message Heartbeat { string host = 1; }
message Factoid { string user_id = 1; string summary_id = 2; int64 occurred_at = 3;
  google.protobuf.Any data = 4; google.protobuf.Any trace = 5; google.protobuf.Timestamp seen = 6; }
"""


def compile_protos(folder, target, *names):
    command = ["-m", "grpc_tools.protoc", f"-I{folder}", "--include_imports", f"-o{target}"]
    subprocess.run([sys.executable, *command, *names], check=True)
    return target


def parse(feed, value, **settings):
    batch = Batch()
    decoder = receipts.decoder_for(feed, KafkaSettings(**settings))
    receipts.add_record(batch, "t/0/0", value, feed, decoder, NOW)
    return batch


def test_the_shipped_descriptor_set_is_that_of_the_proto_files(tmp_path):
    folder = OUR_DESCRIPTOR_SET.parent
    made = compile_protos(folder, tmp_path / "set", "factoid.proto", "receipt.proto")

    assert made.read_bytes() == OUR_DESCRIPTOR_SET.read_bytes()


@pytest.mark.parametrize("path", [b"\x00", b"\x02\x04", b"\x04\x02\x80\x01"])
def test_a_factoid_is_read_whatever_its_place_in_the_registrys_file(path):
    value = factoid_bytes(RECEIPT, framing=b"\x00\x00\x01\x86\xa0" + path)

    assert parse(Feed.FACTOIDS, value).events == [ITEM]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (factoid_bytes(RECEIPT, framing=b""), "framing"),
        (b"\x00\x00\x00\x00\x01\xfe\xff\xff\x7f", "cut short"),
        (factoid_bytes(RECEIPT)[:-3], "Not a valid"),
        (b"\x00\x00\x00\x00\x01\x00", "schema"),
    ],
)
def test_a_broken_factoid_is_rejected_with_its_cause(value, cause):
    (rejection,) = parse(Feed.FACTOIDS, value).rejections

    assert cause in rejection.reason


@pytest.mark.parametrize("absent", [None, "1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z"])
def test_the_scan_date_stands_in_for_a_missing_purchase_date(absent):
    receipt = {**RECEIPT, "purchase_date": absent, "scan_date": RECEIPT["purchase_date"]}

    assert parse(Feed.RECEIPTS, receipt_bytes(receipt)).events == [ITEM]


def test_a_users_own_schema_is_read_by_its_field_names(tmp_path):
    (tmp_path / "theirs.proto").write_text(THEIR_RECEIPT)
    theirs = {"descriptor_set": compile_protos(tmp_path, tmp_path / "set", "theirs.proto")}
    settings = KafkaSettings(**theirs, receipt_message="theirs.Scan")
    scan = receipts.decoder_for(Feed.RECEIPTS, settings).message_class(
        id="r1", user_id=2**60, purchase_date=ITEM.at_ms
    )
    scan.items.add(fido=bytes.fromhex(ITEM.product_id.replace("-", "")))

    batch = parse(Feed.RECEIPTS, scan.SerializeToString(), **settings.model_dump())

    assert batch.events == [line("r1", 3, user=str(2**60))]
    with pytest.raises(PlayGraphError, match="has no field user_id, id"):
        parse(Feed.RECEIPTS, b"", **theirs, receipt_message="theirs.Item")
    with pytest.raises(PlayGraphError, match=r"has no message playgraph\.Receipt"):
        parse(Feed.RECEIPTS, b"", **theirs)


@pytest.mark.parametrize(("label", "kept"), [("", 3), ("optional", 2)])
def test_a_quantity_that_was_never_set_is_no_void(tmp_path, label, kept):
    schema = THEIR_RECEIPT.replace("bytes fido", f"{label} int64 quantity = 2; string fido")
    (tmp_path / "theirs.proto").write_text(schema)
    made = compile_protos(tmp_path, tmp_path / "set", "theirs.proto")
    theirs = {"descriptor_set": made, "receipt_message": "theirs.Scan"}
    scan = receipts.decoder_for(Feed.RECEIPTS, KafkaSettings(**theirs)).message_class(
        id="r1", user_id=7, purchase_date=ITEM.at_ms
    )
    for quantity in (None, 2, 0, -1):
        scan.items.add(fido=ITEM.product_id, quantity=quantity)

    batch = parse(Feed.RECEIPTS, scan.SerializeToString(), **theirs)

    assert (len(batch.events), batch.ignored) == (kept, {"returned or void": 4 - kept})


@pytest.fixture(scope="module")
def their_factoids(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protos")
    (folder / "theirs.proto").write_text(THEIR_FACTOID)
    made = compile_protos(folder, folder / "set", "theirs.proto")
    return {"descriptor_set": made, "factoid_message": "theirs.Factoid"}


def their_factoid(settings):
    factoid = receipts.decoder_for(Feed.FACTOIDS, KafkaSettings(**settings)).message_class(
        user_id=ITEM.user_id, summary_id="r1", occurred_at=ITEM.at_ms
    )
    data = Struct()
    data.update({"fidos": [{"id": ITEM.product_id}], "retailer_info": {"name": "Corner"}})
    data["score"] = float("nan")
    factoid.data.Pack(data)
    return factoid


def test_a_field_that_is_never_read_cannot_spoil_a_record(their_factoids):
    factoid = their_factoid(their_factoids)
    factoid.trace.type_url, factoid.seen.seconds = "type.googleapis.com/not.Known", 2**62

    batch = parse(Feed.FACTOIDS, SECOND + factoid.SerializeToString(), **their_factoids)

    assert batch.events == [ITEM]


def test_a_wild_time_matters_only_where_it_is_used():
    receipt = receipts.decoder_for(Feed.RECEIPTS, KafkaSettings()).message_class()
    receipt.ParseFromString(receipt_bytes(RECEIPT))
    receipt.scan_date.seconds = 2**62
    assert parse(Feed.RECEIPTS, receipt.SerializeToString()).events == [ITEM]

    receipt.ClearField("purchase_date")
    assert "timestamp" in parse(Feed.RECEIPTS, receipt.SerializeToString()).rejections[0].reason


def test_the_message_index_tells_a_factoid_from_the_files_other_types(their_factoids):
    value = their_factoid(their_factoids).SerializeToString()

    other = parse(Feed.FACTOIDS, FRAMING + value, **their_factoids)
    unknown = parse(Feed.FACTOIDS, FRAMING[:5] + b"\x02\x08" + value, **their_factoids)

    assert other.ignored == {"a message of type theirs.Heartbeat": 1}
    assert "no message at index [4]" in unknown.rejections[0].reason


def test_a_receipt_may_be_framed_too():
    assert parse(Feed.RECEIPTS, FRAMING + receipt_bytes(RECEIPT)).events == [ITEM]
