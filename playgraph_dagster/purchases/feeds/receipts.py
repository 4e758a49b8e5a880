"""Turns factoids and receipts into line items. A bad item does not take its receipt with it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.purchases import parsing
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.feeds.settings import OUR_DESCRIPTOR_SET, Feed, KafkaSettings
from playgraph_dagster.sources.protobuf import Decoder, UndecodableError, is_framed, split_framing
from playgraph_dagster.sources.records import Record, Rejection

_REQUIRED_FIELDS = {
    Feed.FACTOIDS: (
        "user_id",
        "summary_id",
        "occurred_at",
        "data.fidos.id",
        "data.retailer_info.name",
    ),
    Feed.RECEIPTS: (
        "user_id",
        "id",
        "purchase_date",
        "scan_date",
        "store_name",
        "zip",
        "items.fido",
        "items.description",
    ),
}
# Without `optional`, proto3 sends nothing for a 0, so that only a negative number shows there.
_OPTIONAL_FIELDS = {Feed.FACTOIDS: ("data.fidos.quantity",), Feed.RECEIPTS: ("items.quantity",)}
# What a publisher in Go sends for "no time": the zero of either of its two types.
ZERO_TIMES = ("1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z")


class OtherTypeError(UndecodableError):
    """The framing says that the record is another message of the publisher's file."""


def decoder_for(feed: Feed, settings: KafkaSettings) -> Decoder:
    name = settings.factoid_message if feed is Feed.FACTOIDS else settings.receipt_message
    return Decoder(
        settings.descriptor_set or OUR_DESCRIPTOR_SET,
        name,
        _REQUIRED_FIELDS[feed],
        _OPTIONAL_FIELDS[feed],
    )


def decode(value: bytes, feed: Feed, decoder: Decoder) -> tuple[dict[str, Any], bytes]:
    """The record as a receipt, and its bytes without framing."""
    if feed is Feed.FACTOIDS or is_framed(value):
        index, value = split_framing(value)
        # Our own files say nothing of the order of a publisher's messages.
        if (
            decoder.source != OUR_DESCRIPTOR_SET
            and (name := decoder.name_at(index)) != decoder.name
        ):
            raise OtherTypeError(f"a message of type {name}")
    fields = decoder.decode(value)
    return _as_receipt(fields) if feed is Feed.FACTOIDS else fields, value


def add_record(
    batch: Batch[LineItem],
    origin: str,
    value: bytes | None,
    feed: Feed,
    decoder: Decoder,
    now: datetime,
) -> None:
    if value is None:
        batch.ignore("a tombstone")
        return
    receipt: Mapping[str, Any] = {}
    try:
        receipt, value = decode(value, feed, decoder)
        has_products = any(item.get("fido") for item in receipt.get("items", ()))
        if not has_products and decoder.has_unknown_fields(value):
            raise UndecodableError("No products, but unknown fields. Is the schema right?")
    except OtherTypeError as error:
        batch.ignore(str(error))
    except UndecodableError as error:
        batch.reject(Rejection(origin, str(error)), receipt.get("user_id"))
    else:
        add_receipt(batch, origin, receipt, now)


def add_receipt(
    batch: Batch[LineItem], origin: str, receipt: Mapping[str, Any], now: datetime
) -> None:
    """Each item is counted once, and a receipt without items is counted as one."""
    items = receipt.get("items") or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        batch.reject(Rejection(origin, "items is not a list of objects."), receipt.get("user_id"))
        return
    if not items and not receipt.get("user_id"):
        # Protobuf reads another schema's bytes as an empty message, without complaint.
        batch.reject(Rejection(origin, "No user and no items. Is the schema right?"))
        return
    if "items" not in receipt and (other := _list_of_objects_in(receipt)):
        reason = f"No items, but a list named {other!r}. Is the format right?"
        batch.reject(Rejection(origin, reason), receipt.get("user_id"))
        return
    times = (receipt.get("purchase_date"), receipt.get("scan_date"))
    shared = {
        "user_id": receipt.get("user_id"),
        "receipt_id": receipt.get("id"),
        "timestamp": next((time for time in times if time and time not in ZERO_TIMES), None),
        "store_name": receipt.get("store_name"),
        "zip": receipt.get("zip"),
    }
    lines = [
        Record(
            origin,
            {
                **shared,
                "product_id": item["fido"],
                "name": item.get("description"),
                "quantity": item.get("quantity"),
            },
        )
        for item in items
        if item.get("fido")
    ]
    if not items:
        batch.ignore("a receipt without items")
    elif unmatched := len(items) - len(lines):
        batch.ignore("an item without a product id", unmatched)
    parsed = parsing.parse(lines, now)
    for rule, count in parsed.ignored.items():
        batch.ignore(rule, count)
    for line in parsed.events:
        line.name, line.description = None, line.name
        batch.admit(line)
    for rejection in parsed.rejections:
        batch.reject(rejection, receipt.get("user_id"))


def _list_of_objects_in(receipt: Mapping[str, Any]) -> str | None:
    lists = ((name, value) for name, value in receipt.items() if isinstance(value, list))
    return next((name for name, value in lists if value and isinstance(value[0], dict)), None)


def _as_receipt(factoid: Mapping[str, Any]) -> dict[str, Any]:
    try:
        data = factoid.get("data", {})
        return {
            "user_id": factoid.get("user_id"),
            "id": factoid.get("summary_id"),
            "purchase_date": factoid.get("occurred_at"),
            "store_name": data.get("retailer_info", {}).get("name"),
            "items": [
                {"fido": fido.get("id"), "quantity": fido.get("quantity")}
                for fido in data.get("fidos", [])
            ],
        }
    except (AttributeError, TypeError) as error:  # A Struct can hold anything.
        raise UndecodableError("data does not have a factoid's shape.") from error
