"""Who is asking: the subject of a request's bearer token."""

import logging

import jwt
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, TokenVerifier

from playgraph_dagster.assistant.keys import key_finder
from playgraph_dagster.assistant.settings import AssistantSettings
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import parse_id

# For an issuer whose clock is ahead. It lengthens no token's life: the SDK holds it to `exp`.
_LEEWAY_SECONDS = 30

_log = logging.getLogger(__name__)


class JwtVerifier(TokenVerifier):
    def __init__(self, settings: AssistantSettings) -> None:
        self._settings, self._find_key = settings, key_finder(settings)
        if unset := [name for name in ("mcp_issuer", "mcp_audience") if not dict(settings)[name]]:
            raise PlayGraphError(
                f"Without {' and '.join(map(settings.variable, unset))}, a token for another "
                "service would pass. Set the issuer and the audience as your tokens have them."
            )

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            return await self._verified(token)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError) as error:
            # Its text may quote the token.
            _log.warning("A token was refused: %s.", type(error).__name__)
            return None

    async def _verified(self, token: str) -> AccessToken:
        if not (key := await self._find_key(jwt.get_unverified_header(token).get("kid"))):
            raise jwt.InvalidKeyError
        claims = jwt.decode(
            token,
            key.material,
            key.algorithms,
            {"require": ["exp", "iss", "aud", "sub"]},
            audience=self._settings.mcp_audience,
            issuer=self._settings.mcp_issuer,
            leeway=_LEEWAY_SECONDS,
        )
        # Trimmed as the writers trim an id, two of the issuer's subjects could be one user.
        if parse_id(user := claims["sub"]) != user:
            raise jwt.exceptions.InvalidSubjectError
        # Nothing later needs the token itself, so nothing later can log it.
        return AccessToken(
            token="", client_id=user, subject=user, scopes=[], expires_at=int(claims["exp"])
        )


def user_of_request() -> str:
    token = get_access_token()
    if not (token and token.subject):
        raise PermissionError("A tool was called without a verified token.")
    return token.subject
