"""Sends records to the queue, for the stream to judge as it would a publisher's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from playgraph_dagster.clock import from_ms, iso
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.fields import FieldError, is_absent, quote
from playgraph_dagster.ingestion.file_options import FileOptions
from playgraph_dagster.ingestion.names import FieldMatcher, normalise, reportable
from playgraph_dagster.ingestion.times import TimeParser
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record, Rejection, as_json
from playgraph_dagster.sources.sns import EVENT_TYPE_ATTRIBUTE, json_fault
from playgraph_dagster.sources.sqs import Queue


@dataclass(frozen=True)
class Restatement:
    """Applies a load's flags to its records, since the stream knows nothing of them."""

    matcher: FieldMatcher
    streams_matcher: FieldMatcher
    options: FileOptions
    time_parsers: Mapping[str, TimeParser]

    def apply(self, record: Record | Rejection) -> Record | Rejection:
        if isinstance(record, Rejection):
            return record
        matched = self.matcher.match(record.fields, record.attributes)
        if matched.clash:
            return Rejection(record.origin, matched.clash)
        values, zone, order = matched.values, self.options.zone, self.options.reading.date_order
        for field, parse in self.time_parsers.items():
            if not self.options.changes_times or field not in values:
                continue
            try:
                if (at_ms := parse(values[field], zone, order)) is not None:
                    values[field] = iso(from_ms(at_ms))
            except FieldError as error:
                return Rejection(record.origin, f"{field} {error}")
            except OverflowError:
                return Rejection(record.origin, f"{field} is out of range: {quote(values[field])}")
        others = {n: value for n, value in record.fields.items() if not self.matcher.knows(n)}
        if self.streams_matcher.match(values).values != values:
            return Rejection(
                record.origin,
                "the stream would misread it, as PLAYGRAPH_FIELD_MAP maps one of our own names "
                "to another field. Load it with ingest",
            )
        return Record(record.origin, values | others, record.attributes)


def send(queue: Queue, records: Iterable[Record | Rejection]) -> Batch:
    """What was sent counts as written. Rejected is what could not be read, or SQS refused."""
    converted = [_as_message(r) if isinstance(r, Record) else r for r in records]
    refusals = queue.send([item for item in converted if isinstance(item, Message)])
    batch = Batch()
    for item in [*converted, *(Rejection(r.message.id, r.reason) for r in refusals)]:
        if isinstance(item, Rejection):
            batch.reject(item)
    batch.outcomes.written = len(converted) - batch.outcomes.rejected
    return batch


def _as_message(record: Record) -> Message | Rejection:
    fields = {name: None if is_absent(value) else value for name, value in record.fields.items()}
    try:
        body = as_json(fields)
    except RecursionError as error:
        return Rejection(record.origin, json_fault(error))
    attributes = {
        name: {"DataType": "String", "StringValue": reportable(value)}
        for name, value in record.attributes.items()
        if value and normalise(name) == normalise(EVENT_TYPE_ATTRIBUTE)
    }
    return Message(body, attributes, id=record.origin)
