"""Downloads, from a small Maven repository that the test serves."""

import threading
import time
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import jgo.maven
import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local import java

ARTIFACT = "org.example:tiny:1.0"
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId>
<artifactId>{}</artifactId><version>1.0</version><dependencies>{}</dependencies></project>"""
NEED = """<dependency><groupId>org.example</groupId><artifactId>{}</artifactId>
<version>1.0</version></dependency>"""
NEEDS = {"tiny": ["middle"], "middle": ["leaf"], "leaf": []}


class Repository(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.server.refusals and self.path.endswith("middle-1.0.pom"):
            self.server.refusals -= 1
            self.send_error(503)
        else:
            super().do_GET()

    def copyfile(self, source, output):
        self.server.requests += 1
        is_cut = self.server.cuts_jars and self.path.endswith(".jar")
        output.write(source.read(10 if is_cut else -1))

    def log_message(self, *_):
        pass


@pytest.fixture
def repository(tmp_path, monkeypatch):
    for name, needs in NEEDS.items():
        folder = tmp_path / f"maven/org/example/{name}/1.0"
        folder.mkdir(parents=True)
        (folder / f"{name}-1.0.pom").write_text(POM.format(name, "".join(map(NEED.format, needs))))
        with zipfile.ZipFile(folder / f"{name}-1.0.jar", "w") as jar:
            jar.writestr("hello.txt", "hello")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    handler = partial(Repository, directory=tmp_path / "maven")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.refusals, server.cuts_jars = 0, 0, False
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


def fetched_names():
    return {jar.name.split("-")[0] for jar in java.fetch_jars(ARTIFACT).glob("*.jar")}


def test_a_passing_error_costs_no_jar(repository):
    repository.refusals = 2
    assert fetched_names() == set(NEEDS)


def test_a_download_without_a_list_of_dependencies_is_not_kept(repository):
    repository.refusals = 100
    with pytest.raises(PlayGraphError, match=r"Could not download org\.example:tiny.*middle"):
        java.fetch_jars(ARTIFACT)

    repository.refusals = 0
    assert fetched_names() == set(NEEDS)


def test_a_damaged_cache_heals(repository):
    (java.fetch_jars(ARTIFACT) / "tiny-1.0.jar").write_bytes(b"PK")
    assert fetched_text() == b"hello"


def test_an_unknown_version_is_named(repository):
    with pytest.raises(PlayGraphError, match=r"tiny:9\.9"):
        java.fetch_jars("org.example:tiny:9.9")
