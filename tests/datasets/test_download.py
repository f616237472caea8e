import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from galaxyvote import GalaxyVoteError
from galaxyvote.datasets.download import Remote, fetch

CONTENT = b"galaxies" * 1000
BY_SUFFIX = {"gz": gzip.compress(CONTENT), "zip": b"PK\x05\x06" + bytes(18)}
PAGE = b"\n<!DOCTYPE html><title>Sign in</title>"


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if "absent" in self.path else 200)
        content = PAGE if "page" in self.path else BY_SUFFIX.get(self.path.rpartition(".")[2], CONTENT)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:10] if "cut" in self.path else content)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Files) as local:
        threading.Thread(target=local.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{local.server_port}"
        local.shutdown()


def test_a_download_is_verified_and_not_repeated(server, tmp_path):
    remote = Remote(server, "a.h5", hashlib.sha256(CONTENT).hexdigest())
    assert fetch(remote, tmp_path).read_bytes() == CONTENT
    assert fetch(remote, tmp_path, mirror=f"{server}/absent") == tmp_path / "a.h5"


@pytest.mark.parametrize(
    ("name", "checksum"),
    [("cut.zip", None), ("absent.zip", None), ("a.h5", "0" * 64), ("page.zip", None), ("page.csv", None)],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, name, checksum):
    with pytest.raises(GalaxyVoteError, match=name):
        fetch(Remote(server, name, checksum), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_web_page_that_was_saved_earlier_is_not_kept_as_the_data(server, tmp_path):
    (tmp_path / "a.zip").write_bytes(PAGE)
    with pytest.raises(GalaxyVoteError, match="web page"):
        fetch(Remote(server, "a.zip"), tmp_path)


def test_the_command_fetches_all_of_galaxy_zoo_2(server, tmp_path, command):
    status, printed, _ = command("download", "gz2", "--data", tmp_path, "--mirror", server)
    assert status == 0
    assert sorted(printed.split()) == sorted(map(str, tmp_path.iterdir()))
    assert len(printed.split()) == 3
