"""What the stream shows in the UI, the same in both modes."""

import dagster as dg

from playgraph_dagster.defs.reports import stream_metadata
from playgraph_dagster.ingestion.stream_report import StreamReport
from playgraph_dagster.play import checks

PLAY_STREAM = dg.AssetKey("play_stream")
BATCH_CHECKS = {name: checks.RULES[name] for name in (*checks.EDGE_CHECKS, checks.IDEMPOTENCY)}


def play_metadata(report: StreamReport) -> dict[str, int | dg.TableMetadataValue]:
    without_expiry = report.notes["installs_without_expiry"]
    return {**stream_metadata(report), "installs_without_expiry": without_expiry}
