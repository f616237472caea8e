import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from galaxyvote import GalaxyVoteError
from galaxyvote.data.download import Remote, fetch

CONTENT = b"galaxies" * 1000


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if "absent" in self.path else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[:100] if "cut" in self.path else CONTENT)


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


@pytest.mark.parametrize(("name", "checksum"), [("cut.zip", None), ("absent.zip", None), ("a.h5", "0" * 64)])
def test_a_failed_download_leaves_nothing(server, tmp_path, name, checksum):
    with pytest.raises(GalaxyVoteError, match=name):
        fetch(Remote(server, name, checksum), tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_command_fetches_all_of_galaxy_zoo_2(server, tmp_path, command):
    status, printed, _ = command("download", "gz2", "--data", tmp_path, "--mirror", server)
    assert status == 0
    assert sorted(printed.split()) == sorted(map(str, tmp_path.iterdir()))
    assert len(printed.split()) == 3
