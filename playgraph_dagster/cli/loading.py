"""What the commands that read files share: their options, progress bar and summary."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from playgraph_dagster.cli.output import fail_if, messages, print_json, print_rows, printable, say
from playgraph_dagster.ingestion.fields import FieldError
from playgraph_dagster.ingestion.file_options import FileOptions
from playgraph_dagster.ingestion.progress import LoadProgress, ProgressLog
from playgraph_dagster.ingestion.reading_options import ReadingOptions
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.times import parse_zone
from playgraph_dagster.settings import is_path
from playgraph_dagster.sources.records import Rejection
from playgraph_dagster.storage.store import check_location


def _file_on_this_machine(text: str) -> Path:
    if not is_path(text):
        raise typer.BadParameter(
            "It must be a file on this machine, without stray quotes or spaces."
        )
    return Path(text)


def _locations(paths: list[str]) -> list[str]:
    for path in paths:
        if not os.path.lexists(path):
            check_location(path, "the path")
    return paths


Files = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        callback=_locations,
        help="Files, folders or s3:// prefixes: JSON Lines, JSON, CSV or Parquet, gzipped or not.",
    ),
]
Maps = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="THEIRS=OURS", help="Read their column as our field. Repeatable."
    ),
]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="FIELD=VALUE", help="Fill a field where it is absent or blank. Repeatable."
    ),
]
Zone = Annotated[
    str | None,
    typer.Option(
        "--timezone",
        metavar="ZONE",
        help="For times without a zone, such as America/Chicago or -06:00. The default is UTC.",
    ),
]
Rejects = Annotated[
    Path | None,
    typer.Option(
        "--rejects",
        parser=_file_on_this_machine,
        metavar="FILE",
        help="Keep the rejected records here, as .csv or JSON Lines, to mend and load again.",
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be read, and write nothing.")
]

_SAMPLES_SHOWN = 10


def file_options(
    maps: list[str] | None,
    sets: list[str] | None,
    zone: str | None,
    rejects: Path | None,
    reading: ReadingOptions,
) -> FileOptions:
    field_map: dict[str, list[str]] = {}
    for pair in maps or ():
        theirs, _, ours = pair.rpartition("=")
        if not theirs.strip():
            raise typer.BadParameter(f"Write THEIRS=OURS, not {pair!r}.", param_hint="--map")
        field_map.setdefault(theirs, []).append(ours)
    defaults: dict[str, str] = {}
    for pair in sets or ():
        field, _, value = pair.partition("=")
        if not value.strip():
            raise typer.BadParameter(f"Write FIELD=VALUE, not {pair!r}.", param_hint="--set")
        if defaults.setdefault(field, value) != value:
            raise typer.BadParameter(f"{field!r} has two values.", param_hint="--set")
    try:
        return FileOptions(
            field_map, defaults, UTC if zone is None else parse_zone(zone), rejects, reading
        )
    except FieldError as error:
        raise typer.BadParameter(f"It {error}.", param_hint="--timezone") from None


class ProgressBar:
    def __init__(self) -> None:
        self.done, self._log = 0, ProgressLog(say)
        self.bar = Progress(console=messages, transient=True, disable=not messages.is_terminal)
        self._task = self.bar.add_task("Reading", total=None)

    def say(self, message: str) -> None:
        say(printable(message), "yellow")

    def rejected(self, rejections: Iterable[Rejection]) -> None:
        if lines := [printable(f"{r.origin}: {r.reason}") for r in rejections]:
            say("\n".join(lines))

    def advanced(self, progress: LoadProgress) -> None:
        self.done, share = progress.done, progress.share
        self.bar.update(self._task, total=share and 1, completed=share, description=str(progress))
        if self.bar.disable:
            self._log.note(str(progress), share)


@contextmanager
def watching() -> Iterator[ProgressBar]:
    watcher = ProgressBar()
    with watcher.bar:
        try:
            yield watcher
        except BaseException:
            if watcher.done:
                stopped = f"Stopped after {watcher.done:,} records."
                say(f"{stopped} Running it again counts nothing twice.")
            raise


def summarise(report: Report, is_dry_run: bool, as_json: bool) -> None:
    """Print the totals, with a dry run's first events, and exit with 1 if any were rejected."""
    outcomes = report.outcomes
    samples = [event.as_row() for event in report.events[:_SAMPLES_SHOWN]]
    if as_json:
        print_json(
            {
                **outcomes.counts(),
                "conflicts": outcomes.conflicts,
                "conflict_examples": outcomes.conflict_examples,
                "ignored_by_rule": report.ignored,
                "unknown_fields": report.unknown_fields,
                **report.notes,
                **({"valid": report.valid, "samples": samples} if is_dry_run else {}),
            }
        )
    elif is_dry_run:
        if samples:
            print_rows(samples, title=f"As read ({len(samples)} of {report.valid:,})")
            print()
        print_rows(
            [{"valid": report.valid, "ignored": outcomes.ignored, "rejected": outcomes.rejected}]
        )
    else:
        print_rows([outcomes.counts()])
    _say_findings(report)
    if is_dry_run:
        say("Dry run: nothing was written.")
    fail_if(outcomes.rejected or report.left_stale)


def _say_findings(report: Report) -> None:
    if report.ignored:
        say(f"Ignored: {_listed(report.ignored)}")
    if report.unknown_fields:
        say(f"Unknown fields, skipped: {_listed(report.unknown_fields)}", style="yellow")
    for note, count in (+report.notes).items():
        say(f"{note.replace('_', ' ').capitalize()}: {count:,}", style="yellow")
    if conflicts := report.outcomes.conflicts:
        say(
            f"Known records that disagree with another copy: {conflicts:,}",
            "yellow",
        )
        for example in report.outcomes.conflict_examples:
            say(f"  {printable(example)}")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{printable(name)} ({count:,})" for name, count in counts.most_common())
