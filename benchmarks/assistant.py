"""Latency of the MCP tools with 50 users at once: `python -m benchmarks.assistant`."""

import argparse
import asyncio
import json
import random
import tempfile
import time
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import large_graph
from benchmarks.reads import AT_ONCE, print_row, store_recommendations
from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.stack import idle_stack
from playgraph_dagster.settings import Neo4jSettings
from tests.support.assistant import TOOLS, client_of, serving, token

VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
USERS = """
    MATCH (u:User)-[r:PLAYS]->() WHERE (u)-[:PURCHASED]->()
    RETURN u.user_id, sum(r.total_points) ORDER BY u.user_id"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10_000, help="Of each kind.")
    parser.add_argument("--rounds", type=int, default=3, help="Calls of each tool by each user.")
    arguments = parser.parse_args()
    with isolated(), idle_stack() as stack, tempfile.TemporaryDirectory() as folder:
        stack["neo4j"].start()
        with Graph(Neo4jSettings.load(variables := stack["neo4j"].environment())) as graph:
            large_graph.build(graph, arguments.edges, utc_now())
            store_recommendations(graph)
            totals = random.Random(1).sample(graph.driver.execute_query(USERS).records, AT_ONCE)
        with serving(Path(folder), "--timeout", "60", **variables) as server:
            asyncio.run(measure(server.url, dict(map(tuple, totals)), arguments.rounds))


async def measure(url, totals, rounds):
    plain, sdk = partial(plain_client, url), partial(sdk_client, url)
    await crowd(plain, totals, rounds)  # Neo4j plans the statements, and Java compiles them.
    print("| calls of | calls | p50 ms | p95 ms | slowest ms |\n|---|--:|--:|--:|--:|")
    alone = await crowd(plain, dict([*totals.items()][:1]), 4 * rounds)
    print_row("all tools, one user alone", [seconds for _, seconds in alone])
    timed = await crowd(plain, totals, rounds)
    for tool in TOOLS:
        print_row(f"`{tool}`", [seconds for name, seconds in timed if name == tool])
    print_row("all tools", [seconds for _, seconds in timed])
    timed = await crowd(sdk, totals, rounds)
    print_row("all tools, from the SDK's client", [seconds for _, seconds in timed])
    print(f"Each of the {len(totals)} users got their own total of points every time.")


async def crowd(connect, totals, rounds):
    """Each user sends their next call as soon as the last is answered."""
    timed, together = [], asyncio.Barrier(len(totals))

    async def ask(user, total):
        async with connect(token(user)) as call:
            await together.wait()
            for tool in random.Random(user).sample(TOOLS * rounds, len(TOOLS) * rounds):
                started = time.perf_counter()
                answer = await call(tool)
                timed.append((tool, time.perf_counter() - started))
                assert "is_cut" in answer
                assert tool != "my_points" or answer["total_points"] == total

    await asyncio.gather(*(ask(*pair) for pair in totals.items()))
    return timed


@asynccontextmanager
async def plain_client(url, bearer):
    """It takes next to none of the cores that it shares with the server."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)

    async def call(tool):
        params = {"name": tool, "arguments": {}, "_meta": META}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        writer.write(
            f"POST {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\n"
            f"Authorization: Bearer {bearer}\r\nAccept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: {VERSION}\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.split(b"content-length:")[1].split()[0])
        return json.loads(await reader.readexactly(length))["result"]["structuredContent"]

    with closing(writer):
        yield call


@asynccontextmanager
async def sdk_client(url, bearer):
    async with client_of(url, bearer, validate_tool_results=False) as client:

        async def call(tool):
            return (await client.call_tool(tool, {})).structured_content

        yield call


if __name__ == "__main__":
    main()
