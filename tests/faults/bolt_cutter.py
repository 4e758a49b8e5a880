"""A proxy to the tests' Neo4j that passes one commit on and drops the answer."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

_COMMIT = b"\x00\x02\xb0\x12\x00\x00"  # One Bolt chunk that holds the COMMIT message.


@contextmanager
def losing_one_commit_answer(uri, after):
    """Cuts the first commit that follows the bytes `after`. Yields its URI and an event."""
    target, was_cut = urlsplit(uri), threading.Event()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            client, sent = self.request, b""
            with socket.create_connection((target.hostname, target.port)) as server:
                while True:
                    source = select.select([client, server], [], [])[0][0]
                    if not (data := source.recv(65_536)):
                        return
                    (server if source is client else client).sendall(data)
                    if source is client:
                        sent += data
                        if after in sent and data.endswith(_COMMIT) and not was_cut.is_set():
                            server.recv(65_536)
                            was_cut.set()
                            return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"bolt://127.0.0.1:{proxy.server_address[1]}", was_cut
        finally:
            proxy.shutdown()
