"""Sorts records from any source into Play events, ignored records and rejections."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, tzinfo

from pydantic import ValidationError

from playgraph_dagster.clock import to_ms
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.fields import (
    FieldError,
    describe,
    is_absent,
    parse_text,
    spells_null,
)
from playgraph_dagster.ingestion.names import FieldMatcher, normalise, reportable
from playgraph_dagster.ingestion.times import DateOrder, TimeContext
from playgraph_dagster.play.events import PlayEvent, reversal
from playgraph_dagster.play.models import (
    INSTALL_TYPE,
    MILESTONE_TYPE,
    REVERSAL_TYPE,
    Install,
    Milestone,
    Reversal,
)
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Record, Rejection
from playgraph_dagster.sources.sns import EVENT_TYPE_ATTRIBUTE

INSTALLS_WITHOUT_EXPIRY = "installs_without_expiry"

_MODELS: dict[str, type[Milestone | Install | Reversal]] = {
    MILESTONE_TYPE: Milestone,
    INSTALL_TYPE: Install,
    REVERSAL_TYPE: Reversal,
}
_TYPES = {normalise(name): name for name in _MODELS}
_TYPE_ATTRIBUTE = normalise(EVENT_TYPE_ATTRIBUTE)


def parse(
    records: Iterable[Record | Rejection],
    settings: ParsingSettings,
    now: datetime,
    matcher: FieldMatcher | None = None,
    zone: tzinfo = UTC,
    date_order: DateOrder | None = None,
) -> Batch[PlayEvent]:
    """Every record ends up in exactly one of the batch's events, ignored and rejections."""
    batch: Batch[PlayEvent] = Batch()
    matcher, context = matcher or settings.matcher(), TimeContext(to_ms(now), zone, date_order)
    for record in records:
        if isinstance(record, Rejection):
            batch.reject(record)
            continue
        matched = matcher.match(record.fields, record.attributes)
        user_id = matched.values.get("userId")
        try:
            event_type = _event_type(matched.values.get("eventType"), record.attributes)
        except FieldError as error:
            batch.note_unknown(matched.unknown)
            batch.reject(Rejection(record.origin, f"eventType {error}"), user_id)
            continue
        if event_type not in _MODELS:
            batch.ignore(f"event type {reportable(event_type)}")
            continue
        batch.note_unknown(matched.unknown)
        if matched.clash:
            batch.reject(Rejection(record.origin, matched.clash), user_id)
            continue
        matched.values["eventType"] = event_type
        try:
            published = _MODELS[event_type].model_validate(matched.values, context=context)
        except ValidationError as error:
            batch.reject(Rejection(record.origin, describe(error)), user_id)
            continue
        if published.event_type == "POINTS_REVERSED":
            batch.admit(_as_reversal(published, record.origin))
        else:
            _admit(batch, _as_event(published, record.origin), settings.min_points)
    return batch


def _event_type(in_body: object, attributes: Mapping[str, str]) -> str:
    """The body's or the attribute's, whichever is one of ours; failing that, the other type."""
    if isinstance(in_body, str) and in_body in _MODELS:
        return in_body
    named = [in_body, *(v for name, v in attributes.items() if normalise(name) == _TYPE_ATTRIBUTE)]
    named = [name for name in named if not (is_absent(name) or spells_null(name))]
    if not named:
        raise FieldError("is missing")
    for name in named:
        if isinstance(name, str) and normalise(name) in _TYPES:
            return _TYPES[normalise(name)]
    other = parse_text(named[0])
    return _TYPES.get(normalise(other), other)


def _admit(batch: Batch[PlayEvent], event: PlayEvent, min_points: int) -> None:
    if event.is_install:
        if event.expires_at_ms is None:
            batch.notes[INSTALLS_WITHOUT_EXPIRY] += 1
    elif event.points < min_points and not event.completed:
        batch.ignore(f"fewer than {min_points} points")
        return
    batch.admit(event)


def _as_reversal(published: Reversal, origin: str) -> PlayEvent:
    keys = (published.user_id, published.app_id, published.transaction_id)
    event = reversal(*keys, published.timestamp, published.reason, published.points)
    event.origin = origin
    return event


def _as_event(published: Milestone | Install, origin: str) -> PlayEvent:
    event = PlayEvent(
        user_id=published.user_id,
        app_id=published.app_id,
        at_ms=published.timestamp,
        expires_at_ms=published.expires_at,
        app_name=published.app_name,
        platform=published.platform,
        app_category=published.app_category,
        origin=origin,
    )
    if published.event_type == "POINTS_AWARDED":
        event.transaction_id = published.transaction_id
        event.points = published.points
        event.completed = published.completed
    return event
