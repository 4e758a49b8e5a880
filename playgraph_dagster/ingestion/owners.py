"""The owner of a record that is set aside: the SHA-256 of the user id that its parser read."""

from datetime import timedelta

from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.ingestion.fields import FieldError, parse_incoming_id

OWNERLESS_KEPT_FOR = timedelta(days=30)
"""Once anybody has been erased, a record without an owner may be theirs, and so cannot stay."""


def owner_of(user_field: object) -> str | None:
    """None unless it is a valid id. A spoiled one, such as `123.0`, would match no erasure."""
    try:
        return digest_of(parse_incoming_id(user_field))
    except FieldError:
        return None
