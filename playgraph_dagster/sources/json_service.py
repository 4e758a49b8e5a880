"""An HTTP service that answers in JSON."""

import json
import time
from typing import Any, Self

import httpx
from pydantic import SecretStr
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from playgraph_dagster.errors import OutageError, PlayGraphError

RETRIES = 3
_MAX_REPLY_BYTES = 64 * 1024 * 1024
# The statuses that concern what was asked, rather than the service or the login.
_REFUSALS = {400, 404, 410, 422}


class RefusedError(PlayGraphError):
    """The service is up, and will not answer this request."""


class JsonService:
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

    def _with_retries(self, *request: Any) -> dict[str, Any]:
        return Retrying(
            retry=retry_if_exception_type(OutageError),
            stop=stop_after_attempt(1 + RETRIES),
            wait=wait_exponential(0.1, exp_base=3),
            reraise=True,
        )(self._ask, *request)

    def _ask(
        self, method: str, parameters: dict[str, Any], payload: object = None
    ) -> dict[str, Any]:
        # httpx times each read by itself, so a reply that trickles in would never time out.
        deadline, body = time.monotonic() + self._timeout_seconds, bytearray()
        try:
            url = httpx.URL(self._url).copy_merge_params(parameters)
            with self._client.stream(method, url, json=payload) as reply:
                if not reply.is_success:
                    kind = RefusedError if reply.status_code in _REFUSALS else OutageError
                    raise kind(f"{self.title} answered HTTP {reply.status_code}.")
                for chunk in reply.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline or len(body) > _MAX_REPLY_BYTES:
                        raise OutageError(f"{self.title} sent too slow or too large a reply.")
            answer = json.loads(body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own text can quote a header or the URL, and with it a secret.
            raise OutageError(f"{self.title} did not answer ({type(error).__name__}).") from None
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise OutageError(f"{self.title} did not answer with a JSON object.")
        return answer
