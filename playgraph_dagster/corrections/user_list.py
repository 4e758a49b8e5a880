"""The users whom an erasure or an export is for."""

from collections.abc import Callable, Sequence

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.listed import read_user_ids_at, unsaid
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions

LONGEST_LIST = 1_000_000


def named(
    verb: str,
    user_ids: Sequence[str],
    file: str | None,
    reading: ReadingOptions = AS_USUAL,
    say: Callable[[str], None] = unsaid,
) -> list[str]:
    """Each once. `file` is on this machine, or in S3."""
    if not (user_ids or file):
        raise PlayGraphError(f"Say whom to {verb}: a user's id, or a file of ids.")
    listed = read_user_ids_at(file, reading, say) if file else []
    if len(listed) > LONGEST_LIST:
        raise PlayGraphError(
            f"{file} has {len(listed):,} ids, and may have {LONGEST_LIST:,}. Split it."
        )
    return sorted({*user_ids, *listed})
