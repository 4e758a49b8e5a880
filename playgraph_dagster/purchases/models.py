"""A line of a receipt, and a row of a catalogue, as they arrive."""

import unicodedata
from dataclasses import dataclass
from typing import Annotated
from uuid import NAMESPACE_URL, UUID, uuid5

from pydantic import BaseModel, PlainValidator, ValidationInfo

from playgraph_dagster.ingestion import fields, times
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.purchases.ids import to_uuid

NOT_A_PRODUCT_ID = "is neither a UUID nor base64 of one"


@dataclass(frozen=True, slots=True)
class LineContext(times.TimeContext):
    product_namespace: UUID | None = None


def product_namespace(name: str) -> UUID:
    """Stored product ids derive from this, so it can never change."""
    return uuid5(NAMESPACE_URL, f"playgraph:products:{name}")


def _product_id(value: object, info: ValidationInfo[LineContext]) -> str:
    # Parquet keeps a UUID as its 16 bytes.
    is_raw = isinstance(value, bytes) and len(value) == 16
    text = value.hex() if isinstance(value, bytes) and is_raw else fields.parse_incoming_id(value)
    if uuid := to_uuid(text):
        return uuid
    if info.context.product_namespace:
        return str(uuid5(info.context.product_namespace, text))
    raise fields.FieldError(f"{NOT_A_PRODUCT_ID}: {fields.quote(text)}")


def _purchase_time(value: object, info: ValidationInfo[LineContext]) -> int:
    return times.parse_event_time(
        value, info.context.now_ms, info.context.zone, info.context.date_order
    )


def _store_name(value: object) -> str:
    """The name is the retailer's id, so what looks alike must be alike however it was saved."""
    return unicodedata.normalize("NFC", fields.parse_text(value)).replace("\xa0", " ")


def _zip(value: object) -> str | None:
    return None if fields.spells_null(value) else fields.parse_incoming_id(value)


_Id = Annotated[str, PlainValidator(fields.parse_incoming_id)]
_ProductId = Annotated[str, PlainValidator(_product_id)]
_Text = Annotated[str | None, PlainValidator(fields.parse_text)]


class PublishedLine(BaseModel):
    user_id: _Id
    receipt_id: _Id
    product_id: _ProductId
    timestamp: Annotated[int, PlainValidator(_purchase_time)]
    store_name: Annotated[str | None, PlainValidator(_store_name)] = None
    zip: Annotated[str | None, PlainValidator(_zip)] = None
    name: _Text = None
    brand: _Text = None
    category: _Text = None


class ListedProduct(BaseModel):
    product_id: _ProductId
    name: _Text = None
    brand: _Text = None
    category: _Text = None


FIELDS = (*PublishedLine.model_fields, "quantity")
ALIASES = {"zip_code": "zip", "product_name": "name", "qty": "quantity"}
MATCHER = FieldMatcher(FIELDS, ALIASES)
