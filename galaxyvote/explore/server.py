"""The page's web server. It listens on loopback, wants its token with every request, and serves no file by its path."""

import io
import logging
import secrets
import socket
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import flask
import numpy as np
import simplejpeg
from pydantic import TypeAdapter, ValidationError
from werkzeug.serving import make_server

from galaxyvote import plots, progress
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.explore.browser import BY_LABELS, Browser, View
from galaxyvote.explore.label_file import require_name
from galaxyvote.images.geometry import central_share, central_square
from galaxyvote.inference import search
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.evidence import evidence
from galaxyvote.sources import Cutout
from galaxyvote.sources.batches import load_batch
from galaxyvote.sources.stores import Encoded
from galaxyvote.tables import writing

HOST = "127.0.0.1"
LARGEST_UPLOAD = 2**27  # bytes
MOST_IN_A_FIGURE = 100
WHOLE = 424  # pixels a side
THUMBNAIL_FIELD = 1.2  # times what the network sees
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Labelling:
    id: str
    label: str  # "" removes it


def application(browser: Browser, token: str, command: str) -> flask.Flask:
    """`command` is the one that fine-tunes on the labels."""
    app, job = flask.Flask(__name__, template_folder="static"), browser.survey.job
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_UPLOAD
    one_at_a_time = threading.Lock()  # for the network and for matplotlib

    @app.before_request
    def require_token() -> flask.Response | None:
        if secrets.compare_digest(flask.request.args.get("token", "").encode(), token.encode()):
            return None
        return flask.Response("Open the whole address that galaxyvote explore printed.", 403, mimetype="text/plain")

    @app.after_request
    def confine(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(GalaxyVoteError)
    def explain(error: GalaxyVoteError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    @app.get("/")
    def index() -> str:
        return flask.render_template("index.html", token=token)

    @app.get("/api/survey")
    def survey() -> dict[str, Any]:
        return {
            "name": job.source.name,
            "count": len(job.cutouts),
            "columns": browser.columns(),
            "labels": str(browser.label_file.path),
            "command": command,
        }

    @app.post("/api/view")
    def view() -> dict[str, Any]:
        return browser.page(_asked(View))

    @app.get("/api/galaxy/<int:row>")
    def galaxy(row: int) -> dict[str, Any]:
        _cutout(browser, row)
        return browser.galaxy(row)

    @app.get("/api/tally")
    def tally() -> dict[str, Any]:
        return browser.tally(flask.request.args.get("wanted", ""))

    @app.post("/api/label")
    def label() -> dict[str, str]:
        asked = _asked(Labelling)
        return {"previous": browser.label_file.set(browser.row(asked.id), asked.label)}

    @app.get("/api/class")
    def new_class() -> dict[str, str]:
        require_name(flask.request.args.get("name", ""), set(browser.label_file.labels().values()))
        return {}

    @app.post("/api/example")
    def example() -> dict[str, list[float]]:
        with one_at_a_time:
            answers = job.ensemble.answer(
                [Cutout("", Encoded(flask.request.get_data()), 0)], job.options, features=True
            )
            return {"direction": search.directions_of(Answers.joined(list(answers)))[0].tolist()}

    @app.get("/picture/<any(thumbnail, whole, seen):kind>/<int:row>")
    def picture(kind: str, row: int) -> flask.Response:
        return _jpeg(_picture(browser, kind, row))

    @app.get("/picture/evidence/<int:row>")
    def evidence_picture(row: int) -> flask.Response:
        with one_at_a_time:
            found = evidence(job.ensemble, _cutout(browser, row), job.options, flask.request.args.get("answer", ""))
        return _jpeg(found.overlay())

    @app.post("/api/save/<any(csv, fits, parquet, ecsv, vot, pdf, png):suffix>")
    def save(suffix: str) -> flask.Response:
        with one_at_a_time:
            write = _figure if suffix in ("pdf", "png") else _table
            content = write(browser, _asked(View), suffix)
        return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=f"selection.{suffix}")

    return app


def _asked[Asked](kind: type[Asked]) -> Asked:
    try:
        return TypeAdapter(kind).validate_json(flask.request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        raise GalaxyVoteError(f"The request's {'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}.") from None


def _cutout(browser: Browser, row: int) -> Cutout:
    cutouts = browser.survey.job.cutouts
    return cutouts[row] if row < len(cutouts) else flask.abort(404)


def _picture(browser: Browser, kind: str, row: int) -> np.ndarray:
    """Black if it cannot be read."""
    job, card = browser.survey.job, browser.survey.job.ensemble.cards[0]
    as_seen = job.options.preprocessing(card)
    preprocessing = {
        "seen": as_seen,
        "thumbnail": replace(as_seen, side=max(as_seen.side, WHOLE // 2)),
        "whole": replace(as_seen, side=WHOLE, framing=None),
    }[kind]
    [pixels] = load_batch([_cutout(browser, row)], preprocessing).pixels
    if kind == "thumbnail":
        return central_share(pixels, min(THUMBNAIL_FIELD * card.recipe.crop, 1))
    return central_square(pixels, card.recipe.size) if kind == "seen" else pixels


def _jpeg(pixels: np.ndarray) -> flask.Response:
    content = simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 92)
    return flask.Response(content, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def _table(browser: Browser, view: View, suffix: str) -> bytes:
    """The selection's rows of the catalogue, after their labels and the score that ordered them."""
    (rows, scores, _), survey = browser.selection(view), browser.survey
    if not len(rows):
        raise GalaxyVoteError("The selection is empty.")
    table, labels = survey.job.table(rows, survey.answers.take(rows), explain=True), browser.label_file.labels()
    added = {"label": [labels.get(row, "") for row in rows.tolist()]}
    if scores is not None and view.order != "column":
        heading = "log_odds" if view.order in BY_LABELS else {"similar": "similarity"}.get(view.order, "unusualness")
        added[heading] = scores[rows].tolist()
    for heading, values in added.items():
        table = table.add_column(1, f"explore_{heading}" if heading in table.column_names else heading, [values])
    return writing.as_bytes(Path(f"selection.{suffix}"), table)


def _figure(browser: Browser, view: View, suffix: str) -> bytes:
    rows, _, _ = browser.selection(view)
    if not (cards := browser.cards(rows[: min(view.count, MOST_IN_A_FIGURE)])):
        raise GalaxyVoteError("The selection is empty.")
    share = min(THUMBNAIL_FIELD * browser.survey.job.ensemble.cards[0].recipe.crop, 1)
    pictures = [
        central_share(_picture(browser, "whole", card["row"]), share)
        if browser.survey.answers.zooms[card["row"]] == 1
        else _picture(browser, "thumbnail", card["row"])
        for card in cards
    ]
    figure = plots.gallery(pictures, [card["id"] for card in cards], [card["caption"] for card in cards])
    content = io.BytesIO()
    figure.savefig(content, format=suffix, dpi=200)
    return content.getvalue()


def serve(browser: Browser, command: str, port: int = 0) -> None:
    """Print the page's address, and serve it until the process is stopped."""
    token = secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log of requests would show the token
    with listening(port) as listener:
        port = listener.getsockname()[1]
        server = make_server(HOST, port, application(browser, token, command), threaded=True, fd=listener.fileno())
        progress.note(
            f"From another machine: ssh -L {port}:{HOST}:{port} {socket.gethostname()}\nCtrl-C stops the page."
        )
        print(f"http://{HOST}:{port}/?token={token}", flush=True)
        server.serve_forever()


def listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port), backlog=256)
    except (OSError, OverflowError) as error:
        raise GalaxyVoteError(f"Cannot listen on port {port} ({error}). Give another --port, or none.") from None
