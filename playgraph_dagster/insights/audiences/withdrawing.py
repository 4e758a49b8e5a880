"""Takes the daily lists out of a mailer's reach, so that a failed build leaves no old one there."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.storage.store import Store, StoredFile

FOLDER = "audiences"

# The ending keeps them out of a search for *.csv.
_WITHDRAWN = f"{FOLDER}/_withdrawn/{{}}.old"
_OURS = re.compile(
    rf"{FOLDER}/(?P<withdrawn>_withdrawn/)?(?P<name>[a-z0-9_]+)(?P<holdout>\.holdout)?\.(csv|parquet)"
    r"(?(withdrawn)\.old)(\.[0-9a-f]{32}\.part)?"
)


def withdraw(outputs: Store, name: str | None = None) -> int:
    """One list or all. A copy stays until the list is saved again: no campaign may know it yet."""
    paths = [file.path for file in files(outputs, name, withdrawn=False)]
    uncopied = {path for path in paths if not path.endswith(".part")}
    try:
        for path in sorted(uncopied):
            # On a full disk, losing the copy is better than mailing the list.
            with suppress(PlayGraphError):
                with outputs.reading(path) as old, outputs.writing(copy_of(path)) as to:
                    shutil.copyfileobj(old, to)
                uncopied.remove(path)
    finally:
        # Nobody mails a holdout, and it may be all that says who was held out.
        outputs.delete([path for path in paths if not (path in uncopied and ".holdout." in path)])
    return len(paths)


def name_of(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def copy_of(path: str) -> str:
    return _WITHDRAWN.format(path.removeprefix(f"{FOLDER}/"))


def names_with_holdouts(outputs: Store) -> set[str]:
    matches = filter(None, map(_OURS.fullmatch, outputs.files_under(FOLDER)))
    return {ours["name"] for ours in matches if ours["holdout"] and not ours[0].endswith(".part")}


def drop_copies(outputs: Store, name: str) -> None:
    outputs.delete([file.path for file in files(outputs, name, withdrawn=True)])


def files(outputs: Store, name: str | None = None, *, withdrawn: bool) -> Iterator[StoredFile]:
    """Known by their names alone, since PLAYGRAPH_AUDIENCES may be wrong or have changed."""
    for file in outputs.files(FOLDER):
        ours = _OURS.fullmatch(file.path)
        if ours and bool(ours["withdrawn"]) == withdrawn and name in (None, ours["name"]):
            yield file
