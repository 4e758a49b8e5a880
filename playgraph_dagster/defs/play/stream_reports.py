"""What the stream shows in the UI, the same in both modes."""

import dagster as dg

from playgraph_dagster.defs.reports import tables
from playgraph_dagster.ingestion.outcomes import EXAMPLES_KEPT
from playgraph_dagster.ingestion.stream_report import StreamReport
from playgraph_dagster.play import checks

PLAY_STREAM = dg.AssetKey("play_stream")
BATCH_CHECKS = {name: checks.RULES[name] for name in (*checks.EDGE_CHECKS, checks.IDEMPOTENCY)}


def stream_metadata(report: StreamReport) -> dict[str, int | dg.TableMetadataValue]:
    return {
        **report.figures(),
        "installs_without_expiry": report.notes["installs_without_expiry"],
        **tables(
            dead_letters=[
                {"message_id": rejection.origin, "reason": rejection.reason}
                for rejection in report.rejections[:EXAMPLES_KEPT]
            ],
            ignored_because=[
                {"rule": rule, "messages": count}
                for rule, count in report.ignored.most_common(EXAMPLES_KEPT)
            ],
            unknown_fields=[
                {"field": name, "messages": count}
                for name, count in report.unknown_fields.most_common(EXAMPLES_KEPT)
            ],
            conflict_examples=[{"conflict": text} for text in report.outcomes.conflict_examples],
        ),
    }
