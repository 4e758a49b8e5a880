import pytest

from tests.support.records import outputs_in


@pytest.fixture(params=["folder", "bucket"])
def outputs(request, tmp_path, monkeypatch):
    with outputs_in(request.param, tmp_path, monkeypatch) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path, monkeypatch):
    with outputs_in("folder", tmp_path, monkeypatch) as opened:
        yield opened


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    with outputs_in("bucket", tmp_path, monkeypatch) as opened:
        yield opened
