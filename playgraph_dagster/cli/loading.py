"""What the commands that read files share: the progress bar, the rejections and the summary."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from playgraph_dagster.cli.output import (
    SOME_FAILED,
    messages,
    print_json,
    print_rows,
    printable,
    say,
)
from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.records import Rejection

if TYPE_CHECKING:
    from playgraph_dagster.ingestion.loading import Batch, Load

Event = TypeVar("Event")

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="JSON Lines, JSON, CSV or Parquet, gzipped or not."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be read, and write nothing.")
]

_SECONDS_BETWEEN_LOG_LINES = 10


def checked_files(paths: Sequence[Path], knows: Callable[[str], bool]) -> list[DataFile]:
    files = [DataFile(path, knows) for path in paths]
    for file in files:
        if not file.check():
            say(f"{file.name} holds no records.", style="yellow")
    return files


def feed(files: Sequence[DataFile], add: Callable[["Batch"], Sequence[Rejection]]) -> None:
    """Hand the files' records to `add` in batches, showing progress and each rejection."""
    from rich.progress import Progress

    from playgraph_dagster.ingestion.splitting import batched

    size = sum(file.size for file in files)
    done, logged_at = 0, monotonic()
    progress = Progress(console=messages, transient=True, disable=not messages.is_terminal)
    task = progress.add_task("Reading", total=size or None)
    with progress:
        try:
            for batch in batched(record for file in files for record in file):
                if rejections := add(batch):
                    say("\n".join(printable(f"{r.origin}: {r.reason}") for r in rejections))
                done += len(batch)
                position = sum(file.size * file.fraction_read for file in files)
                progress.update(task, completed=position, description=f"{done:,} records")
                if progress.disable and monotonic() - logged_at > _SECONDS_BETWEEN_LOG_LINES:
                    say(f"{done:,} records" + (f", {position / size:.0%}" if size else ""))
                    logged_at = monotonic()
        except BaseException:
            if done:
                say(f"Stopped after {done:,} records. Running it again counts nothing twice.")
            raise


def summarise(
    load: "Load[Event]", as_row: Callable[[Event], Mapping[str, object]], as_json: bool
) -> None:
    """Print the totals, with a dry run's first events, and exit with 1 if any were rejected."""
    outcomes, is_dry_run = load.outcomes, load.write is None
    samples = [as_row(event) for event in load.samples]
    if as_json:
        print_json(
            {
                **outcomes.counts(),
                "conflicts": outcomes.conflicts,
                "conflict_examples": outcomes.conflict_examples,
                "ignored_by_rule": load.ignored,
                "unknown_fields": load.unknown_fields,
                **load.notes,
                **({"valid": load.valid, "samples": samples} if is_dry_run else {}),
            }
        )
    elif is_dry_run:
        if samples:
            print_rows(samples, title=f"As read ({len(samples)} of {load.valid:,})")
            print()
        print_rows(
            [{"valid": load.valid, "ignored": outcomes.ignored, "rejected": outcomes.rejected}]
        )
    else:
        print_rows([outcomes.counts()])
    _say_findings(load)
    if is_dry_run:
        say("Dry run: nothing was written.")
    if outcomes.rejected:
        raise typer.Exit(SOME_FAILED)


def _say_findings(load: "Load[Event]") -> None:
    if load.ignored:
        say(f"Ignored: {_listed(load.ignored)}")
    if load.unknown_fields:
        say(f"Unknown fields, skipped: {_listed(load.unknown_fields)}", style="yellow")
    for note, count in (+load.notes).items():
        say(f"{note.replace('_', ' ').capitalize()}: {count:,}", style="yellow")
    if conflicts := load.outcomes.conflicts:
        say(
            f"Known records that disagree with another copy: {conflicts:,}",
            "yellow",
        )
        for example in load.outcomes.conflict_examples:
            say(f"  {printable(example)}")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{printable(name)} ({count:,})" for name, count in counts.most_common())
