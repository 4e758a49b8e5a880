"""Reversal, completion, erasure, export, the journal and restore in the launchpad.

The functions load only when a job runs, because every run of the stream imports this module.
"""

from typing import Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.clock import from_ms, iso, utc_now
from playgraph_dagster.corrections.journal import Approve
from playgraph_dagster.defs import forms
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import note, tables
from playgraph_dagster.defs.services import Services
from playgraph_dagster.ingestion.fields import parse_id
from playgraph_dagster.ingestion.times import parse_time
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings

_QUOTES = "Put quotes around an id made of digits."
_DRY_RUN, _NO_CHANGE = "Dry run: nothing was changed.", "Nothing was changed."
# A restore may take days, so it has no time limit, and no lane in which to hold up the sweep.
_UNHURRIED = {"dagster/max_runtime": "0"}


class Rehearsable(dg.Config):
    dry_run: bool = Field(False, description="Say what would change, and change nothing.")


class ReversalForm(Rehearsable, forms.ReadsFile):
    user: str = Field("", description=f"The user's id. {_QUOTES}")
    game: str = Field("", description="The game's id, or its name.")
    transaction: str = Field("", description="The milestone's id.")
    reason: str = Field("", description="Why, for the ledger.")
    file: str = Field(
        "", description="For many: a path or s3:// address with user_id, app_id, transaction_id."
    )
    undo: bool = Field(False, description="Take back a reversal that was made by hand.")


class CompletionForm(dg.Config):
    user: str = Field("", description=f"The user's id. {_QUOTES}")
    game: str = Field("", description="The game's id, or its name.")
    at: str = Field(
        "", description='When, such as "2026-03-01T12:00:00Z". Empty means now; no zone means UTC.'
    )
    undo: bool = Field(False, description="Remove the completion that was made by hand.")


class NamesUsers(forms.ReadsFile):
    users: list[str] = Field(
        [], description=f"Their ids, which Dagster keeps with this run. {_QUOTES}"
    )
    file: str = Field("", description="A path or s3:// address, with an id on each line.")

    def user_ids(self, verb: str) -> list[str]:
        from playgraph_dagster.corrections import user_list

        listed = [id for text in self.users if (id := forms.read("users", text, parse_id))]
        file, log = forms.location(self.file), dg.get_dagster_logger().info
        return user_list.named(verb, listed, file, self.reading(), log)


class ExportForm(NamesUsers):
    save: str = Field(
        "", description="A .json file, or a folder for a file per user: a path or s3:// address."
    )


class ErasureForm(Rehearsable, NamesUsers):
    allow_unknown: bool = Field(False, description="Also ids of which the graph has nothing yet.")


class ApplyForm(Rehearsable):
    accept_loss: bool = Field(
        False, description="What the graph or the journal has lost is gone for good."
    )


class RestoreForm(Rehearsable):
    snapshot: str = Field("", description="A snapshot's id. Empty means the newest.")
    accept_loss: bool = Field(False, description="What the journal lacks is gone for good.")


@dg.op
@explained
def reverse_milestones(config: ReversalForm, playgraph: Services) -> dg.Output[None]:
    """Take back milestones' points, and their completions. No replay undoes it."""
    from playgraph_dagster.corrections import milestone_list, reversal

    keys = (forms.read(n, getattr(config, n), parse_id) for n in ("user", "game", "transaction"))
    user, game, transaction = keys
    wanted = milestone_list.named(
        user,
        game,
        transaction,
        config.reason,
        forms.location(config.file),
        config.reading(),
        dg.get_dagster_logger().info,
    )
    result = reversal.reverse(
        playgraph.graph, playgraph.journal, wanted, config.undo, _approval(config), utc_now()
    )
    shown = tables(milestones=result.milestones[:OFFENDERS_SHOWN])
    return _done(config, result.journal_entry, {**result.counts(), **shown})


@dg.op
@explained
def complete_game(config: CompletionForm, playgraph: Services) -> dg.Output[None]:
    """Mark a user's game completed, in place of any completion that was made by hand."""
    from playgraph_dagster.corrections import completion

    user, game = (forms.read(name, getattr(config, name), parse_id) for name in ("user", "game"))
    if not (user and game):
        raise dg.Failure(
            'Fill in `user` and `game` in the launchpad, such as user: "u1" and game: "Chess".'
        )
    now, at = utc_now(), forms.read("at", config.at, lambda text: from_ms(parse_time(text)))
    if config.undo and at:
        raise dg.Failure("`undo` takes no `at`. To correct the time, give `at` alone.")
    at = None if config.undo else at or now
    done = completion.complete(playgraph.graph, playgraph.journal, user, game, at, now)
    standing = iso(done.completed_at) if done.completed_at else "not completed"
    metadata: dict[str, Any] = {
        "app_id": done.app_id,
        "completed_at": standing,
        "changed": done.changed,
    }
    return dg.Output(None, metadata=metadata | note(done.remark(at)))


@dg.op
@explained
def erase_users(config: ErasureForm, playgraph: Services) -> dg.Output[None]:
    """Remove all Play data and purchases of some users, and ignore their records from now on."""
    from playgraph_dagster.corrections import erasure

    result = erasure.erase(
        playgraph.graph,
        playgraph.journal,
        config.user_ids("erase"),
        PurchaseSettings.load(),
        config.allow_unknown,
        _approval(config),
        utc_now(),
    )
    return _done(config, result.journal_entry, result.counts(), erasure.STILL_TO_DO)


@dg.op
@explained
def export_users(config: ExportForm, playgraph: Services) -> dg.Output[None]:
    """Save all that we hold about some users. Dagster gets only the address and the counts."""
    from playgraph_dagster.corrections.export import UNKNOWN, gathered
    from playgraph_dagster.operations.reaching import ConfiguredStores

    user_ids = config.user_ids("export")
    if not config.save.strip():
        raise dg.Failure('Fill in `save` in the launchpad, such as save: "s3://bucket/u1.json".')
    as_list = bool(config.file.strip()) or len(user_ids) > 1
    with gathered(ConfiguredStores(playgraph), user_ids, utc_now()) as found:
        saved = found.save(forms.location(config.save), as_list)
    metadata: dict[str, Any] = {"saved": saved, **found.counts(), **note(*found.gaps())}
    if unknown := len(found.with_status(UNKNOWN)):
        raise dg.Failure(
            f"Nothing is held under {unknown:,} of the ids. Check for a typo. All else is done.",
            metadata,
            allow_retries=False,
        )
    return dg.Output(None, metadata=metadata)


@dg.op
@explained
def apply_journal(config: ApplyForm, playgraph: Services) -> dg.Output[None]:
    """Apply the journal's entries that the graph lacks."""
    from playgraph_dagster.corrections import applying

    graph, journal = playgraph.graph, playgraph.unchecked_journal
    lacking = applying.apply(
        graph, journal, PurchaseSettings.load(), _approval(config), utc_now(), config.accept_loss
    )
    rows = [{"entry": entry.id} for entry in lacking[:OFFENDERS_SHOWN]]
    remark = _DRY_RUN if config.dry_run else "" if lacking else "The graph had every entry."
    return dg.Output(
        None, metadata={"lacking": len(lacking), **tables(entries=rows), **note(remark)}
    )


@dg.op
@explained
def restore_graph(config: RestoreForm, playgraph: Services) -> dg.Output[None]:
    """Rebuild the graph from a snapshot and the journal. It only adds to what the graph has."""
    from playgraph_dagster.corrections.restore import choosing, restoring

    settings = RecordsSettings.load()
    options = restoring.RestoreOptions(
        PurchaseSettings.load(),
        settings.records_memory_mb,
        config.snapshot.strip() or None,
        config.accept_loss,
    )
    outputs, log = open_records(settings.location()), dg.get_dagster_logger().info
    result = restoring.restore(
        playgraph.graph,
        outputs,
        playgraph.unchecked_journal,
        playgraph.purchase_queue,
        options,
        _approval(config),
        log,
    )
    metadata = {
        "snapshot": result.snapshot_id,
        "journal_entries": result.journal_entries,
        "backfill_from": str(result.catch_up.first_day),
        **tables(rows=result.steps),
        **note(*result.notes, _DRY_RUN if config.dry_run else choosing.BY_ITSELF),
    }
    if result.problems:
        raise dg.Failure(" ".join([*result.problems, "All else is done."]), metadata)
    return dg.Output(None, metadata=metadata)


@op_job(config=forms.flat("reverse_milestones", ReversalForm))
def reverse_job() -> None:
    """Takes back points. In the launchpad, fill in `user`, `game` and `transaction`, or `file`."""
    reverse_milestones()


@op_job(config=forms.flat("complete_game", CompletionForm))
def play_completion_job() -> None:
    """Marks one user's game completed. In the launchpad, fill in `user` and `game`."""
    complete_game()


@op_job(config=forms.flat("erase_users", ErasureForm), run_tags=_UNHURRIED)
def erase_job() -> None:
    """Erases users for good. In the launchpad, fill in `users` or `file`."""
    erase_users()


@op_job(config=forms.flat("export_users", ExportForm), run_tags=_UNHURRIED)
def export_job() -> None:
    """Exports users' data. In the launchpad, fill in `save`, and `users` or `file`."""
    export_users()


@op_job(config=forms.flat("apply_journal", ApplyForm), run_tags=_UNHURRIED)
def corrections_apply_job() -> None:
    """Applies the corrections that the graph lacks, as after a restore from a backup."""
    apply_journal()


@op_job(config=forms.flat("restore_graph", RestoreForm), run_tags=_UNHURRIED)
def restore_job() -> None:
    """Rebuilds a lost graph from the newest snapshot and the journal."""
    restore_graph()


def _approval(config: Rehearsable) -> Approve:
    """Launching the run was the confirmation."""

    def approve(what: str) -> bool:
        dg.get_dagster_logger().info(what)
        return not config.dry_run

    return approve


def _done(
    config: Rehearsable, entry: str | None, metadata: dict[str, Any], remark: str = ""
) -> dg.Output[None]:
    if entry:
        return dg.Output(None, metadata={**metadata, "journal_entry": entry, **note(remark)})
    return dg.Output(None, metadata=metadata | note(_DRY_RUN if config.dry_run else _NO_CHANGE))


def definitions(place: Placement) -> dg.Definitions:
    of_play = [reverse_job, play_completion_job] if "play" in place.subjects else []
    return dg.Definitions(
        jobs=[*of_play, erase_job, export_job, corrections_apply_job, restore_job]
    )
