"""Downloads, from a Maven repository of one jar that the test serves."""

import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import jgo.maven
import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local import java

ARTIFACT = "org.example:tiny:1.0"
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId>
<artifactId>tiny</artifactId><version>1.0</version></project>"""


class Repository(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        self.server.requests += 1
        is_cut = self.server.cuts_jars and self.path.endswith(".jar")
        output.write(source.read(10 if is_cut else -1))

    def log_message(self, *_):
        pass


@pytest.fixture
def repository(tmp_path, monkeypatch):
    folder = tmp_path / "maven/org/example/tiny/1.0"
    folder.mkdir(parents=True)
    (folder / "tiny-1.0.pom").write_text(POM)
    with zipfile.ZipFile(folder / "tiny-1.0.jar", "w") as jar:
        jar.writestr("hello.txt", "hello")
    handler = partial(Repository, directory=tmp_path / "maven")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.cuts_jars = 0, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        remote = {"test": f"http://127.0.0.1:{server.server_port}"}
        context = partial(jgo.maven.MavenContext, remote_repos=remote)
        monkeypatch.setattr(jgo.maven, "MavenContext", context)
        monkeypatch.setattr(java, "user_cache_path", lambda *_, **__: tmp_path)
        yield server
        server.shutdown()


def fetched_text():
    with zipfile.ZipFile(java.fetch_jars(ARTIFACT) / "tiny-1.0.jar") as jar:
        return jar.read("hello.txt")


def test_jars_are_fetched_once_with_a_progress_display(repository, capsys):
    assert fetched_text() == b"hello"
    assert "Downloading tiny 1.0" in capsys.readouterr().err
    requests = repository.requests

    assert fetched_text() == b"hello"

    assert repository.requests == requests
    assert capsys.readouterr().err == ""


def test_a_download_that_breaks_off_says_so_and_the_next_one_works(repository):
    repository.cuts_jars = True
    with pytest.raises(PlayGraphError, match=r"Could not download org\.example:tiny.*try again"):
        java.fetch_jars(ARTIFACT)

    repository.cuts_jars = False
    assert fetched_text() == b"hello"


def test_a_damaged_cache_heals(repository):
    (java.fetch_jars(ARTIFACT) / "tiny-1.0.jar").write_bytes(b"PK")
    assert fetched_text() == b"hello"


def test_an_unknown_version_is_named(repository):
    with pytest.raises(PlayGraphError, match=r"tiny:9\.9"):
        java.fetch_jars("org.example:tiny:9.9")
