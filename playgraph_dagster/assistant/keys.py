"""The keys that verify tokens. A key's kind fixes its algorithms, whatever a token says."""

import logging
import math
from collections.abc import Awaitable, Callable
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import anyio
import httpx
import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from playgraph_dagster.assistant.settings import AssistantSettings
from playgraph_dagster.errors import PlayGraphError

FETCH_SECONDS = 5.0
SECONDS_BETWEEN_FETCHES = 10.0
FRESH_SECONDS = 300.0
# While the issuer is away its last keys stand, but not for ever: it may have withdrawn one.
USABLE_SECONDS = 3600.0

_SECRET_BYTES = 32
_RSA_BITS = 2048
_BY_CURVE = {"secp256r1": ["ES256"], "secp384r1": ["ES384"], "secp521r1": ["ES512"]}

_log = logging.getLogger(__name__)


class TokenKey(NamedTuple):
    material: Any
    algorithms: list[str]


FindKey = Callable[[str | None], Awaitable[TokenKey | None]]
"""Takes a token's key id."""


def key_finder(settings: AssistantSettings) -> FindKey:
    match settings.mcp_jwks_url, settings.mcp_public_key, settings.mcp_secret:
        case url, None, None if url:
            return _PublishedKeys(str(url)).find
        case None, public_key, None if public_key:
            key = _public_key(public_key.get_secret_value())
        case None, None, secret if secret:
            key = _shared_secret(secret.get_secret_value())
        case _:
            raise PlayGraphError(
                "Tokens need one source of keys. Set exactly one of PLAYGRAPH_MCP_JWKS_URL, "
                "PLAYGRAPH_MCP_PUBLIC_KEY and PLAYGRAPH_MCP_SECRET."
            )

    async def find(_key_id: str | None) -> TokenKey:
        return key

    return find


class _PublishedKeys:
    """PyJWT's own client pauses only after a fetch that worked, and holds up every token meanwhile.

    So while the issuer is away, it would wait for it on each request.
    """

    def __init__(self, url: str) -> None:
        self._url, self._fetching = url, anyio.Lock()
        self._keys: dict[str | None, TokenKey] = {}
        self._fetched_at = self._tried_at = -math.inf

    async def find(self, key_id: str | None) -> TokenKey | None:
        key = self._younger_than(USABLE_SECONDS, key_id)
        if key and (self._younger_than(FRESH_SECONDS, key_id) or self._fetching.locked()):
            return key
        async with self._fetching:
            if monotonic() - self._tried_at >= SECONDS_BETWEEN_FETCHES:
                await self._fetch()
                self._tried_at = monotonic()
        return self._younger_than(USABLE_SECONDS, key_id)

    def _younger_than(self, seconds: float, key_id: str | None) -> TokenKey | None:
        return self._keys.get(key_id) if monotonic() - self._fetched_at < seconds else None

    async def _fetch(self) -> None:
        try:
            with anyio.fail_after(FETCH_SECONDS):
                async with httpx.AsyncClient() as client:
                    response = (await client.get(self._url)).raise_for_status()
            self._keys = {
                key.key_id: TokenKey(key.key, [key.algorithm_name])
                for key in jwt.PyJWKSet.from_dict(response.json())
                if key.public_key_use in ("sig", None)
                and key.algorithm_name in _algorithms_of(key.key)
            }
            self._fetched_at = monotonic()
        except Exception as error:  # Its text may quote a key, or a login in the address.
            cause = type(error).__name__
            if isinstance(error, httpx.HTTPStatusError):
                cause = f"status {error.response.status_code}"
            _log.warning("PLAYGRAPH_MCP_JWKS_URL gave no keys (%s). Check the address.", cause)


def _public_key(given: str) -> TokenKey:
    try:
        is_text = "-----BEGIN" in given
        pem = given.replace(r"\n", "\n").encode() if is_text else Path(given).read_bytes()
        key = load_pem_public_key(pem)
    except (OSError, ValueError, UnsupportedAlgorithm):
        raise PlayGraphError(
            "PLAYGRAPH_MCP_PUBLIC_KEY is neither a public key in PEM form nor a readable file with "
            "one. Give the text that opens with -----BEGIN PUBLIC KEY-----, never a private key."
        ) from None
    if not (algorithms := _algorithms_of(key)):
        raise PlayGraphError(
            "PLAYGRAPH_MCP_PUBLIC_KEY is too weak, or of a kind that signs no tokens. Use RSA with "
            f"at least {_RSA_BITS} bits, P-256, P-384, P-521, Ed25519 or Ed448."
        )
    return TokenKey(key, algorithms)


def _algorithms_of(key: object) -> list[str]:
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= _RSA_BITS:
        return ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]
    if isinstance(key, ec.EllipticCurvePublicKey):
        return _BY_CURVE.get(key.curve.name, [])
    return ["EdDSA"] if isinstance(key, ed25519.Ed25519PublicKey | ed448.Ed448PublicKey) else []


def _shared_secret(given: str) -> TokenKey:
    try:
        secret = jwt.get_algorithm_by_name("HS256").prepare_key(given)
    except jwt.InvalidKeyError:
        raise PlayGraphError(
            "PLAYGRAPH_MCP_SECRET holds one of a pair of keys, with which anybody who knows it "
            "could sign. Put the public key in PLAYGRAPH_MCP_PUBLIC_KEY instead."
        ) from None
    if len(secret) < _SECRET_BYTES:
        raise PlayGraphError(
            f"PLAYGRAPH_MCP_SECRET could be guessed. Use at least {_SECRET_BYTES} random bytes."
        )
    return TokenKey(secret, ["HS256"])
