"""A stand-in for somebody's real servers, which nothing may touch."""

import socket
from contextlib import suppress


class Decoy:
    """Listens on a loopback port and never answers. The kernel keeps the connections for us."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self._listener.setblocking(False)
        self._connections = 0
        self.port = self._listener.getsockname()[1]
        self.variables = {
            "NEO4J_URI": f"bolt://127.0.0.1:{self.port}",
            "NEO4J_PASSWORD": "theirs",
            "NEO4J_DATABASE": "theirs",
            "AWS_ENDPOINT_URL_SQS": f"http://127.0.0.1:{self.port}",
            "AWS_PROFILE": "theirs",
            "PLAYGRAPH_QUEUE_URL": f"http://127.0.0.1:{self.port}/1/theirs",
            "PLAYGRAPH_DLQ_URL": f"http://127.0.0.1:{self.port}/1/theirs-dlq",
        }

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._listener.close()

    def write_env_file(self, folder):
        lines = (f"{name}={value}\n" for name, value in self.variables.items())
        (folder / ".env").write_text("".join(lines))

    def connections(self):
        with suppress(BlockingIOError):
            while True:
                self._listener.accept()[0].close()
                self._connections += 1
        return self._connections
