"""Streamable HTTP without sessions: each request stands alone, with its own token."""

import socket

import uvicorn
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from playgraph_dagster.assistant.settings import AssistantSettings, is_loopback
from playgraph_dagster.assistant.tokens import JwtVerifier
from playgraph_dagster.assistant.tools import UserTools
from playgraph_dagster.errors import PlayGraphError

PATH = "/mcp"

_LARGEST_REQUEST_BYTES = 64 * 1024
# Longer than a load balancer's usual minute, or it would send on a connection that is closing.
_KEEP_ALIVE_SECONDS = 75


def http_app(
    tools: UserTools, verifier: JwtVerifier, settings: AssistantSettings, host: str
) -> Starlette:
    return tools.server(verifier, _auth(settings)).streamable_http_app(
        streamable_http_path=PATH,
        stateless_http=True,
        json_response=True,
        max_request_body_size=_LARGEST_REQUEST_BYTES,
        transport_security=_hosts_and_origins(settings, host),
    )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise PlayGraphError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: Starlette, listener: socket.socket) -> None:
    # An access log would keep a token that a client put in the address.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_keep_alive=_KEEP_ALIVE_SECONDS
    )
    uvicorn.Server(config).run([listener])


def _auth(settings: AssistantSettings) -> AuthSettings:
    """With both addresses, the SDK tells clients where to sign in. Otherwise it uses neither."""
    issuer = settings.mcp_issuer or ""
    is_published = settings.mcp_url and issuer.startswith(("https://", "http://"))
    return AuthSettings.model_validate(
        {
            "issuer_url": issuer if is_published else "https://unused.invalid",
            "resource_server_url": settings.mcp_url if is_published else None,
            "validate_token_resource": False,  # The verifier checks the audience.
        }
    )


def _hosts_and_origins(settings: AssistantSettings, host: str) -> TransportSecuritySettings:
    """Left to itself, the SDK checks neither unless it listens on 127.0.0.1."""
    own = [f"[{host}]" if ":" in host else host] if is_loopback(host) else []
    names = ["127.0.0.1", "localhost", "[::1]", *own]
    origins = [f"http://{name}:*" for name in names]
    if url := settings.mcp_url:
        names.append(str(url.host))
        origins += [f"{url.scheme}://{url.host}", f"{url.scheme}://{url.host}:{url.port}"]
    return TransportSecuritySettings(
        validate_host=bool(own or url),  # Otherwise our name is not known.
        allowed_hosts=[*names, *(f"{name}:*" for name in names)],
        allowed_origins=origins,
    )
