"""The time and memory of a whole process."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

# From a small process, because a child's peak memory starts at its parent's.
_WATCH = """
import json, resource, subprocess, sys, time
started = time.monotonic()
printed = subprocess.check_output(sys.argv[1:], text=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([time.monotonic() - started, peak, printed]))
"""


def run(*command: object, cwd: Path | None = None) -> tuple[float, int, str]:
    """Its seconds, its peak in MB and what it printed."""
    watched = [sys.executable, "-c", _WATCH, *map(str, command)]
    done = subprocess.run(watched, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seconds, peak, printed = json.loads(done.stdout)
    return seconds, round(peak / (2**20 if sys.platform == "darwin" else 2**10)), printed


def timed(step: str, *arguments: str) -> tuple[dict[str, object], Any]:
    """A table's row for a run of Python, and the JSON that it printed."""
    seconds, peak_mb, printed = run(sys.executable, *arguments)
    return {"step": step, "seconds": round(seconds, 1), "peak_mb": peak_mb}, json.loads(printed)
