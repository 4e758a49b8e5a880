"""A detached process, remembered in a file so that a later command can find and stop it."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

STOP_SECONDS = 60.0


class DetachedProcess:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "server.log"
        self._record = folder / "process.json"
        self._child: subprocess.Popen[bytes] | None = None

    def launch(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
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
        """The process if it is alive. Its start time tells it from a stranger with its number."""
        with suppress(OSError, ValueError, psutil.Error):
            record = json.loads(self._record.read_text())
            process = psutil.Process(record["pid"])
            if abs(_started(process) - record["started"]) < 0.5 and _is_alive(process):
                return process
        return None

    def stop(self, patience_seconds: float = STOP_SECONDS) -> None:
        """Ask it to end, then kill whatever is left of it and its descendants."""
        if process := self.find():
            family = [process]
            with suppress(psutil.NoSuchProcess):
                family += process.children(recursive=True)
                if patience_seconds:
                    process.terminate()
                    _wait_for_exit([process], patience_seconds)
            # The group catches those born meanwhile, the list those who left the group.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            _wait_for_exit(family, STOP_SECONDS)
        if self._child:
            self._child.poll()
        self._record.unlink(missing_ok=True)


@contextmanager
def tethered(folders: Sequence[Path]) -> Iterator[None]:
    """Stop these folders' processes if this one is killed before it leaves the block."""
    watchdog = subprocess.Popen(
        # Run as a file, it needs no import path; -P keeps its neighbours from shadowing modules.
        [sys.executable, "-P", __file__, *map(str, folders)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watchdog:
        try:
            yield
        finally:
            watchdog.kill()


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
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)


if __name__ == "__main__":
    sys.stdin.read()  # Returns when the owner's end of the pipe closes, however it died.
    for orphaned in sys.argv[1:]:
        DetachedProcess(Path(orphaned)).stop()
