"""A proxy that makes the local queue answer as slowly as SQS does over a network."""

import asyncio
import multiprocessing
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

DELAY_SECONDS = (0.020, 0.050)


@contextmanager
def delayed(address: str) -> Iterator[str]:
    """An address that leads to the same loopback server, 20 to 50 ms later for each request."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        proxy = multiprocessing.Process(target=_serve, args=(listener, urlsplit(address).port))
        proxy.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            proxy.kill()
            proxy.join()


def _serve(listener: socket.socket, port: int) -> None:
    async def relay(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        answered = asyncio.Event()
        answered.set()

        async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            with suppress(ConnectionError):
                while data := await source.read(65_536):
                    if sink is to_client:
                        answered.set()
                    elif answered.is_set():  # Only the first piece of a request waits.
                        answered.clear()
                        await asyncio.sleep(random.uniform(*DELAY_SECONDS))
                    sink.write(data)
            sink.close()

        await asyncio.gather(pump(from_client, to_server), pump(from_server, to_client))

    async def serve() -> None:
        await (await asyncio.start_server(relay, sock=listener)).serve_forever()

    asyncio.run(serve())
