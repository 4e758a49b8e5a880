"""An issuer of tokens, and the SDK's own client with one of them."""

import time
from contextlib import asynccontextmanager, contextmanager

import httpx2
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from playgraph_dagster.local.server import HOST, free_port
from tests.support.programs import PLAYGRAPH, running_program

TOOLS = ["my_games", "my_expiring_offers", "my_points", "my_next_games", "my_usual_purchases"]
ISSUER, AUDIENCE = "https://login.example", "rewards-assistant"
CLAIM_SETTINGS = {"PLAYGRAPH_MCP_ISSUER": ISSUER, "PLAYGRAPH_MCP_AUDIENCE": AUDIENCE}
KEY = rsa.generate_private_key(65537, 2048)


def public_pem(key=KEY):
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(serialization.Encoding.PEM, form).decode()


def token(user, key=KEY, algorithm="RS256", kid=None, **changes):
    """A claim that is changed to None is left out."""
    claims = {"sub": user, "iss": ISSUER, "aud": AUDIENCE, "exp": int(time.time()) + 3600}
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    return jwt.encode(claims, key, algorithm, {"kid": kid} if kid else None)


@contextmanager
def serving(folder, *options, **variables):
    """`playgraph mcp --port`, as a process with a `url`."""
    port = free_port()
    variables = CLAIM_SETTINGS | {"PLAYGRAPH_MCP_PUBLIC_KEY": public_pem()} | variables
    command = [*PLAYGRAPH, "mcp", "--port", port, *options]
    with running_program(command, folder, **variables) as program:
        program.wait_for_text("Serving")
        program.url = f"http://{HOST}:{port}/mcp"
        yield program


@asynccontextmanager
async def client_of(url, bearer, **options):
    headers = {"Authorization": f"Bearer {bearer}"}
    # The address is plain HTTP, and loading certificates for each of 50 clients is slow.
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, verify=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client
