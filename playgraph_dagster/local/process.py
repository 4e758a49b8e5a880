"""A detached process, remembered in a file so that a later command can find and stop it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

STOP_SECONDS = 60.0

_RECORD = "process.json"


class DetachedProcess:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "server.log"
        self._record = folder / _RECORD
        self._child: subprocess.Popen[bytes] | None = None

    def launch(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.stop(patience_seconds=0)  # Whatever a crash left behind.
        with self.log.open("wb") as log:
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        started = _started(psutil.Process(self._child.pid))
        self._record.write_text(json.dumps({"pid": self._child.pid, "started": started}))

    def find(self) -> psutil.Process | None:
        """The process if it is alive. Its start time shows whether its id has been reused."""
        with suppress(OSError, ValueError, psutil.Error):
            record = json.loads(self._record.read_text())
            process = psutil.Process(record["pid"])
            if abs(_started(process) - record["started"]) < 0.5 and _is_alive(process):
                return process
        return None

    def stop(self, patience_seconds: float = STOP_SECONDS) -> None:
        """Ask it to end, then kill whatever is left of it and its descendants."""
        family = []
        if process := self.find():
            family.append(process)
            with suppress(psutil.NoSuchProcess):
                family += process.children(recursive=True)
                if patience_seconds:
                    process.terminate()
                    _wait_for_exit([process], patience_seconds)
        # The group catches orphans and the newly born, the list those who left the group.
        # Until we reap a child of ours, dead or not, no other process can get its id.
        if leader := process or self._child:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        _wait_for_exit(family, STOP_SECONDS)
        if self._child:
            self._child.wait()
            self._child = None
        self._record.unlink(missing_ok=True)


@contextmanager
def tethered(folders: Sequence[Path], *, discard: bool = False) -> Iterator[None]:
    """Stop the processes kept under `folders` after the block, even if this one is killed in it.

    With `discard` they are killed outright, and the folders are deleted.
    """
    watchdog = subprocess.Popen(
        # Run as a file, it needs no import path; -P keeps its neighbours from shadowing modules.
        [sys.executable, "-P", __file__, "discard" if discard else "keep", *map(str, folders)],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield
    finally:
        watchdog.communicate(b"\n")


def _watch(mode: str, *folders: str) -> None:
    sys.stdin.readline()  # Also returns when the owner's end of the pipe closes.
    for folder in map(Path, folders):
        for record in sorted(folder.rglob(_RECORD)):
            DetachedProcess(record.parent).stop(0 if mode == "discard" else STOP_SECONDS)
        if mode == "discard":
            shutil.rmtree(folder, ignore_errors=True)


def _started(process: psutil.Process) -> float:
    # Linux derives the creation time from the boot time, which moves when the clock is set.
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A killed JVM shows as a zombie while its other threads still hold ports and locks.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False


def _wait_for_exit(processes: Sequence[psutil.Process], seconds: float) -> None:
    # psutil's own wait never returns for an orphan that nobody reaps, as in most containers.
    wait_until(lambda: not any(map(_is_alive, processes)), seconds, pause_seconds=0.05)


def wait_until(is_met: Callable[[], object], seconds: float, pause_seconds: float = 0.5) -> bool:
    """False if the time ran out first. An error in `is_met` ends the wait."""
    deadline = time.monotonic() + seconds
    while not is_met():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause_seconds)
    return True


if __name__ == "__main__":
    _watch(*sys.argv[1:])
