"""Sorts records from any source into line items, ignored lines and rejections."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from typing import TypeVar
from uuid import UUID

from pydantic import BaseModel, ValidationError

from playgraph_dagster.clock import to_ms
from playgraph_dagster.ingestion import fields
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.ingestion.times import DateOrder
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.models import MATCHER, LineContext, PublishedLine
from playgraph_dagster.purchases.quantities import RETURNED_OR_VOID, is_returned_or_void
from playgraph_dagster.sources.records import Record, Rejection

Model = TypeVar("Model", bound=BaseModel)


def parse(
    records: Iterable[Record | Rejection],
    now: datetime,
    matcher: FieldMatcher = MATCHER,
    zone: tzinfo = UTC,
    product_namespace: UUID | None = None,
    date_order: DateOrder | None = None,
) -> Batch[LineItem]:
    """Every record ends up in exactly one of the batch's events, ignored and rejections."""
    batch: Batch[LineItem] = Batch()
    context = LineContext(to_ms(now), zone, date_order, product_namespace)
    for line, origin in validated(records, PublishedLine, matcher, context, batch):
        batch.admit(_as_item(line, origin))
    return batch


def validated(
    records: Iterable[Record | Rejection],
    model: type[Model],
    matcher: FieldMatcher,
    context: LineContext,
    batch: Batch,
) -> Iterator[tuple[Model, str]]:
    """The records that fit the model, with their origins. The batch takes the others."""
    for record in records:
        if isinstance(record, Rejection):
            batch.reject(record)
            continue
        matched = matcher.match(record.fields)
        batch.note_unknown(matched.unknown)
        values, problem = matched.values, matched.clash
        try:
            if not problem and "quantity" in values and is_returned_or_void(values["quantity"]):
                batch.ignore(RETURNED_OR_VOID)
            elif not problem:
                yield model.model_validate(values, context=context), record.origin
        except ValidationError as error:
            problem = fields.describe(error)
        except fields.FieldError as error:
            problem = f"quantity {error}"
        if problem:
            batch.reject(Rejection(record.origin, problem), values.get("user_id"))


def _as_item(line: PublishedLine, origin: str) -> LineItem:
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
