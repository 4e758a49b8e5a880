"""Waits that are generous enough for a busy machine."""

import time


def wait_for(condition, seconds=120):
    """Poll until `condition()` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s for {condition}"
        time.sleep(0.1)
    return value
