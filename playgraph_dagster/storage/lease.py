"""A lock in a bucket: an object that its holder keeps rewriting.

Only this machine's clock is read, so the machines' clocks need not agree.
"""

import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError
from tenacity import Retrying, retry_if_result, wait_fixed

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

LEASE_SECONDS = 300.0  # Unchanged this long, a lock's holder is dead.
_RENEWALS_PER_LEASE = 10
_LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}


class Clock:
    now = staticmethod(time.monotonic)
    sleep = staticmethod(time.sleep)
    wait_for = staticmethod(threading.Event.wait)


class Lease:
    def __init__(self, client: "S3Client", lock: dict[str, Any], clock: Clock) -> None:
        self._client = client
        self._lock = lock
        self._clock = clock
        self._first_seen: dict[str, float] = {}
        self._sent_at: dict[bytes, float] = {}
        """By the content of each of our writes, which is unique."""
        self._etag = ""
        self._safe_until = math.inf

    def claim(self, wait_seconds: float) -> bool:
        give_up = self._clock.now() + wait_seconds
        return Retrying(
            retry=retry_if_result(lambda won: not won and self._clock.now() < give_up),
            wait=wait_fixed(1),
            sleep=self._clock.sleep,
        )(self._try_to_claim)

    @contextmanager
    def kept(self) -> Iterator[None]:
        done = threading.Event()
        keeper = threading.Thread(target=self._renew_until, args=(done,), daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()
            with suppress(BotoCoreError, ClientError):  # Left behind, it runs out.
                if self._is_still_ours():
                    self._client.delete_object(**self._lock, IfMatch=self._etag)
            self._safe_until = math.inf

    def has_lapsed(self) -> bool:
        return self._clock.now() > self._safe_until

    def _try_to_claim(self) -> bool:
        try:
            held = self._client.get_object(**self._lock)
        except self._client.exceptions.NoSuchKey:
            return self._write(IfNoneMatch="*")
        held["Body"].close()
        since = self._first_seen.setdefault(held["ETag"], self._clock.now())
        return self._clock.now() - since > LEASE_SECONDS and self._write(IfMatch=held["ETag"])

    def _renew_until(self, done: threading.Event) -> None:
        while not self._clock.wait_for(done, LEASE_SECONDS / _RENEWALS_PER_LEASE):
            with suppress(BotoCoreError, ClientError):
                self._write(IfMatch=self._etag)

    def _write(self, **condition: Any) -> bool:
        self._sent_at[content := uuid.uuid4().hex.encode()] = self._clock.now()
        try:
            answer = self._client.put_object(**self._lock, **condition, Body=content)
        except ClientError as error:
            if error.response["Error"]["Code"] in _LOST_THE_RACE:
                return self._is_still_ours()
            raise
        self._hold(answer["ETag"], content)
        return True

    def _is_still_ours(self) -> bool:
        """A write can arrive and lose its reply. Its retry then loses the race to that write."""
        with suppress(self._client.exceptions.NoSuchKey):
            held = self._client.get_object(**self._lock)
            if (content := held["Body"].read()) in self._sent_at:
                self._hold(held["ETag"], content)
                return True
        return False

    def _hold(self, etag: str, content: bytes) -> None:
        # Stopping at half time lets the requests in flight end before anyone can take over.
        self._etag, self._safe_until = etag, self._sent_at[content] + LEASE_SECONDS / 2
