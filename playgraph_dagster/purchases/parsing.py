"""Sorts a file's records into line items and rejections."""

import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, PlainValidator, ValidationError, ValidationInfo

from playgraph_dagster.clock import to_ms
from playgraph_dagster.ingestion import fields, times
from playgraph_dagster.ingestion.names import FieldMatcher, tally
from playgraph_dagster.ingestion.outcomes import ParsedBatch
from playgraph_dagster.purchases.line_items import LineItem
from playgraph_dagster.purchases.product_ids import to_uuid
from playgraph_dagster.sources.records import Record, Rejection


def _product_id(value: object) -> str:
    # Parquet keeps a UUID as its 16 bytes.
    text = value.hex() if isinstance(value, bytes) and len(value) == 16 else fields.parse_id(value)
    if uuid := to_uuid(text):
        return uuid
    raise fields.FieldError(f"is neither a UUID nor base64 of one: {fields.quote(text)}")


def _purchase_time(value: object, info: ValidationInfo[int]) -> int:
    """The context of a validation is "now", in epoch milliseconds."""
    return times.parse_event_time(value, info.context)


def _store_name(value: object) -> str:
    """The name is the retailer's id, so what looks alike must be alike however it was saved."""
    return unicodedata.normalize("NFC", fields.parse_text(value)).replace("\xa0", " ")


_Id = Annotated[str, PlainValidator(fields.parse_id)]
_Text = Annotated[str | None, PlainValidator(fields.parse_text)]


class _Line(BaseModel):
    user_id: _Id
    receipt_id: _Id
    product_id: Annotated[str, PlainValidator(_product_id)]
    timestamp: Annotated[int, PlainValidator(_purchase_time)]
    store_name: Annotated[str | None, PlainValidator(_store_name)] = None
    zip: Annotated[str | None, PlainValidator(fields.parse_id)] = None
    name: _Text = None
    brand: _Text = None
    category: _Text = None


MATCHER = FieldMatcher(tuple(_Line.model_fields), {"zip_code": "zip", "product_name": "name"})


def parse(records: Iterable[Record | Rejection], now: datetime) -> ParsedBatch[LineItem]:
    """Every record ends up in exactly one of the batch's events and rejections."""
    batch: ParsedBatch[LineItem] = ParsedBatch()
    now_ms = to_ms(now)
    for record in records:
        if isinstance(record, Rejection):
            batch.rejections.append(record)
            continue
        matched = MATCHER.match(record.fields)
        for name in matched.unknown:
            tally(batch.unknown_fields, name)
        if matched.clash:
            batch.rejections.append(Rejection(record.origin, matched.clash))
            continue
        try:
            line = _Line.model_validate(matched.values, context=now_ms)
        except ValidationError as error:
            batch.rejections.append(Rejection(record.origin, fields.describe(error)))
        else:
            batch.events.append(_as_item(line, record.origin))
    return batch


def _as_item(line: _Line, origin: str) -> LineItem:
    return LineItem(
        user_id=line.user_id,
        receipt_id=line.receipt_id,
        product_id=line.product_id,
        at_ms=line.timestamp,
        store_name=line.store_name,
        zip_code=line.zip,
        name=line.name,
        brand=line.brand,
        category=line.category,
        origin=origin,
    )
