"""An HTTP service that answers in JSON."""

import json
import re
import reprlib
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Self

import httpx
from pydantic import SecretStr
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.watchdog import SilenceError, Watchdog

RETRIES = 3
_MAX_REPLY_BYTES = 64 * 1024 * 1024
# The statuses that concern what was asked, rather than the service or the login.
_REFUSALS = {400, 404, 410, 422}
_FAILED_STATUS = re.compile(r"error|fail(ed|ure)?|[45]\d\d", re.IGNORECASE)


class RefusedError(PlayGraphError):
    """The service is up, and will not answer this request."""


class NotFoundError(RefusedError):
    """It does not know what was asked for, or the URL is wrong."""


class TooSlowError(OutageError):
    """The call has used up its time."""


class BusyError(OutageError):
    """The service limits our rate, and may have said for how long."""

    def __init__(self, message: str, wait_seconds: float | None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class JsonService:
    """A call ends within `timeout_seconds`, which its retries and their waits share."""

    def __init__(
        self, title: str, url: str, token: SecretStr | None, timeout_seconds: float
    ) -> None:
        self.title, self._url, self._timeout_seconds = title, url, timeout_seconds
        headers = {"Authorization": f"Bearer {token.get_secret_value().strip()}"} if token else {}
        self._client = httpx.Client(headers=headers, timeout=timeout_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()

    def get(self, **parameters: str | int) -> dict[str, Any]:
        return self._with_retries("GET", parameters)

    def post(self, body: object) -> dict[str, Any]:
        return self._with_retries("POST", {}, body)

    def field(self, answer: dict[str, Any], key: str) -> Any:
        """A gateway's own words, or a reply in a wrapper, must not pass for "nothing known"."""
        # Go sends an empty value as null, also beside the message of an error.
        if key not in answer or (answer[key] is None and answer.get("message")):
            names = reprlib.repr(list(answer)) if answer else "no fields"
            raise OutageError(f"{self.title} answered without {key}, and with {names}.")
        return answer[key]

    def objects(self, answer: dict[str, Any], key: str) -> list[dict[str, Any]]:
        if (found := self.field(answer, key)) is None:
            return []
        if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
            raise OutageError(f"{self.title} answered without a list of {key}.")
        return found

    def _with_retries(self, *request: Any) -> dict[str, Any]:
        deadline = time.monotonic() + self._timeout_seconds

        def should_stop(state: RetryCallState) -> bool:
            has_no_retry_left = state.attempt_number > RETRIES and not _busy(state)
            return has_no_retry_left or time.monotonic() + state.upcoming_sleep >= deadline

        def attempt() -> dict[str, Any]:
            # httpx times each read by itself, so a reply that trickles in never times out.
            watchdog = Watchdog(self.title, max(deadline - time.monotonic(), 0))
            try:
                return watchdog.call(lambda: self._ask(deadline, *request))
            except (SilenceError, httpx.TimeoutException):
                raise TooSlowError(
                    f"{self.title} was too slow: no whole reply within {self._timeout_seconds:g} s."
                ) from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                # The error's own text can quote a header or the URL, and with it a secret.
                kind = type(error).__name__
                raise OutageError(f"{self.title} did not answer ({kind}).") from None

        return Retrying(
            retry=retry_if_exception_type(OutageError), stop=should_stop, wait=_pause, reraise=True
        )(attempt)

    def _ask(
        self, deadline: float, method: str, parameters: dict[str, Any], payload: object = None
    ) -> dict[str, Any]:
        url, body = httpx.URL(self._url).copy_merge_params(parameters), bytearray()
        with self._client.stream(method, url, json=payload) as reply:
            if not reply.is_success:
                raise self._failure(reply)
            for chunk in reply.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise SilenceError
                if len(body) > _MAX_REPLY_BYTES:
                    raise OutageError(f"{self.title} sent too large a reply.")
        with suppress(ValueError):
            if isinstance(answer := json.loads(body), dict):
                if sign := _sign_of_failure(answer):
                    raise OutageError(
                        f"{self.title} answered HTTP {reply.status_code}, but reports a failure "
                        f"in the field {sign}."
                    )
                return answer
        raise OutageError(f"{self.title} did not answer with a JSON object.")

    def _failure(self, reply: httpx.Response) -> PlayGraphError:
        status, wait = reply.status_code, _retry_after(reply)
        message = f"{self.title} answered HTTP {status}"
        if status in _REFUSALS:
            kind = NotFoundError if status == HTTPStatus.NOT_FOUND else RefusedError
            return kind(f"{message}.")
        if wait is not None:
            return BusyError(f"{message}, and asked for a pause of {wait:,.0f} s.", wait)
        is_limited = status == HTTPStatus.TOO_MANY_REQUESTS
        return BusyError(f"{message}.", None) if is_limited else OutageError(f"{message}.")


def _sign_of_failure(answer: dict[str, Any]) -> str | None:
    """Gateways send errors with status 200. Their text is not quoted, as it may hold a secret."""
    for name, value in answer.items():
        match name.lower().replace("_", ""):
            case "error" | "errors" | "errormessage" if value:
                return name
            case "success" | "ok" if value is False:
                return name
            case "status" | "code" | "statuscode" if _FAILED_STATUS.fullmatch(str(value)):
                return name
    return None


def _retry_after(reply: httpx.Response) -> float | None:
    """The header holds either seconds or a date."""
    text = reply.headers.get("Retry-After", "")
    with suppress(TypeError, ValueError):
        if text.isdecimal():
            return float(text)
        return max(0, (parsedate_to_datetime(text) - utc_now()).total_seconds())
    return None


def _busy(state: RetryCallState) -> BusyError | None:
    error = state.outcome and state.outcome.exception()
    return error if isinstance(error, BusyError) else None


def _pause(state: RetryCallState) -> float:
    backoff = 0.1 * 3.0 ** (state.attempt_number - 1)
    return max(backoff, (busy.wait_seconds or 0) if (busy := _busy(state)) else 0)
