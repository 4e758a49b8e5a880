"""The events as they are published. `python -m` on this module prints their JSON Schema."""

import json
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel

from playgraph_dagster.ingestion import fields, times
from playgraph_dagster.play.events import INSTALL_ID

MILESTONE_TYPE = "POINTS_AWARDED"
INSTALL_TYPE = "APP_INSTALL"
REVERSAL_TYPE = "POINTS_REVERSED"


def _event_time(value: object, info: ValidationInfo[times.TimeContext]) -> int:
    return times.parse_event_time(
        value, info.context.now_ms, info.context.zone, info.context.date_order
    )


def _expiry(value: object, info: ValidationInfo[times.TimeContext]) -> int | None:
    return times.parse_expiry(value, info.context.zone, info.context.date_order)


def _transaction_id(value: object) -> str:
    transaction_id = fields.parse_incoming_id(value)
    if transaction_id == INSTALL_ID:
        raise fields.FieldError(f"cannot be '{INSTALL_ID}', which marks the install in the graph")
    return transaction_id


def _points(value: object) -> int:
    try:
        return fields.parse_whole_number(value)
    except fields.FieldError as error:
        if fields.quote(value).lstrip("' ").startswith(("-", "\u2212")):
            raise fields.FieldError(
                f"{error}. To take points back, send {REVERSAL_TYPE} with the milestone's "
                "transactionId"
            ) from None
        raise


def _points_taken(value: object) -> int:
    return 0 if fields.spells_null(value) else fields.parse_whole_number(value, -(2**63), 2**63)


_ID = {"type": ["string", "integer"], "maxLength": fields.MAX_ID_LENGTH, "pattern": r"\S"}
_TIME = {"type": ["string", "number"], "examples": ["2026-03-01T12:00:00Z", 1772366400]}

Id = Annotated[str, PlainValidator(fields.parse_incoming_id), WithJsonSchema(_ID)]
TransactionId = Annotated[
    str, PlainValidator(_transaction_id), WithJsonSchema(_ID | {"not": {"const": INSTALL_ID}})
]
Text = Annotated[
    str | None,
    PlainValidator(fields.parse_text),
    WithJsonSchema({"type": ["string", "null"], "maxLength": fields.MAX_TEXT_LENGTH}),
]
Points = Annotated[
    int,
    PlainValidator(_points),
    WithJsonSchema({"type": "integer", "minimum": 0, "maximum": fields.MAX_WHOLE_NUMBER}),
]
PointsTaken = Annotated[
    int, PlainValidator(_points_taken), WithJsonSchema({"type": ["integer", "null"]})
]
Flag = Annotated[
    bool, PlainValidator(fields.parse_flag), WithJsonSchema({"type": ["boolean", "null"]})
]
EventTime = Annotated[int, PlainValidator(_event_time), WithJsonSchema(_TIME | {"pattern": r"\d"})]
Expiry = Annotated[
    int | None,
    PlainValidator(_expiry),
    WithJsonSchema(_TIME | {"type": ["string", "number", "null"]}),
]


class PublishedEvent(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    event_type: str
    user_id: Id = Field(description="The player.")
    app_id: Id = Field(description="The game: a package name on Android, digits on iOS.")
    timestamp: EventTime = Field(
        description="When it happened, from the year 2000 to a day ahead: ISO 8601, or epoch "
        "seconds, milliseconds, microseconds or nanoseconds. No zone means UTC."
    )


class PublishedActivity(PublishedEvent):
    expires_at: Expiry = Field(
        None, description="When the offer ends. A year before 2000 or after 9000 means absent."
    )
    app_name: Text = Field(None, description="The game's name.")
    platform: Text = Field(None, description="The game's platform.")
    app_category: Text = Field(None, description="The game's category.")


class Install(PublishedActivity):
    """A player installed a game."""

    event_type: Literal["APP_INSTALL"]


class Milestone(PublishedActivity):
    """A player reached a milestone and earned points."""

    event_type: Literal["POINTS_AWARDED"]
    transaction_id: TransactionId = Field(
        description="Identifies the milestone, together with the player and the game."
    )
    points: Points = Field(description="The points earned.")
    completed: Flag = Field(False, description="True if this was the game's last milestone.")


class Reversal(PublishedEvent):
    """Some of a milestone's points are taken back, or all, and then its completion too."""

    event_type: Literal["POINTS_REVERSED"]
    transaction_id: TransactionId = Field(description="That of the milestone.")
    points: PointsTaken = Field(0, description="How many, with either sign. Absent or 0 means all.")
    reason: Text = Field(None, description="Why, for the ledger.")


FIELDS = tuple(map(to_camel, Milestone.model_fields | Reversal.model_fields))
ALIASES = {"OfferExpiresAt": "expiresAt", "trans_uuid": "transactionId"}


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Play event",
        "description": "The form for a publisher to aim at. PlayGraph also reads other spellings, "
        "and checks times, which a schema cannot: see events.md.",
        **TypeAdapter(Milestone | Install | Reversal).json_schema(),
    }


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
