"""The console's web server, which lets in nobody but the user who started it.

It listens on 127.0.0.1 only. Every address begins with a random secret, which keeps out the
computer's other users. The Host header must be the server's own, and so must the Origin of anything
that acts, which keeps out other sites that are open in the same browser.
"""

import json
import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import waitress
from filelock import FileLock, Timeout
from flask import Flask, Response, abort, jsonify, request, send_file, send_from_directory
from pydantic import BaseModel, Field, ValidationError
from waitress.server import BaseWSGIServer

from gazebias.analysis import report
from gazebias.analysis.study.quality.page import QUALITY_FILE
from gazebias.experiments.console import link
from gazebias.experiments.console.actions import Form, report_folder_name
from gazebias.experiments.console.jobs import Jobs
from gazebias.experiments.console.overview import session_verdict, study_overview
from gazebias.experiments.console.private import private_folder, write_private
from gazebias.experiments.engine.operator_console import Request
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.layout import LOCK_FILE, participant_folder, session_name
from gazebias.sessions.storage.records import Source

PAGE_FOLDER = Path(__file__).with_name("page")
SKETCH_SCRIPT = Path(report.__file__).with_name("sketch.js")
JOB_POLL_S = 0.25
# Each open page keeps one busy.
THREADS = 16
LARGEST_REQUEST_BYTES = 100_000
PAGE_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"
# Others may be able to write a study's files, so a report gets an origin that can steer nothing.
REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; form-action 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; font-src data:"
)


class OrderForm(BaseModel):
    word: Request | Literal["note", "focus"]
    text: str = Field("", max_length=2000)


class WhichSession(BaseModel):
    source: Source
    participant: str
    task: Task
    visit: int


def make_app(study_folder: Path, secret: str) -> Flask:
    """Make the web application for one study. Its page is at /SECRET/."""
    app = Flask(__name__, static_folder=PAGE_FOLDER, static_url_path=f"/{secret}/page")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST_BYTES
    _guard(app, secret)
    jobs = Jobs(study_folder)

    def session_folder() -> Path:
        which = WhichSession.model_validate(request.args.to_dict())
        home = participant_folder(study_folder, which.source, which.participant)
        return home / session_name(which.task, which.visit)

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{secret}/sketch.js")
    def sketch_script() -> Response:
        return send_file(SKETCH_SCRIPT, "text/javascript")

    @app.get(f"/{secret}/live")
    def live() -> Response:
        return Response(_events(study_folder, jobs), mimetype="text/event-stream")

    @app.get(f"/{secret}/study")
    def study() -> Response:
        return jsonify(study_overview(study_folder))

    @app.get(f"/{secret}/verdict")
    def verdict() -> Response:
        return jsonify(session_verdict(session_folder()))

    @app.get(f"/{secret}/quality")
    def quality_page() -> Response:
        return _stored_file(session_folder(), QUALITY_FILE)

    @app.get(f"/{secret}/report/<any(real, pilot, mouse, synthetic):source>/<path:name>")
    def report_file(source: Source, name: str) -> Response:
        return _stored_file(study_folder / report_folder_name(source), name)

    @app.post(f"/{secret}/start")
    def start() -> Response:
        form = Form.model_validate(request.get_json())
        if link.running_session(study_folder):
            raise GazebiasError("A session is running. Let it end, or stop it first.")
        jobs.start(form)
        return jsonify({})

    @app.post(f"/{secret}/cancel")
    def cancel() -> Response:
        jobs.cancel()
        return jsonify({})

    @app.post(f"/{secret}/forget")
    def forget() -> Response:
        jobs.forget()
        return jsonify({})

    @app.post(f"/{secret}/order")
    def order() -> Response:
        form = OrderForm.model_validate(request.get_json())
        return jsonify(reply=link.give_order(study_folder, link.Order(form.word, form.text)))

    return app


def _guard(app: Flask, secret: str) -> None:
    """Refuse strangers, keep the page to its own files, and turn mistakes into messages."""

    @app.before_request
    def refuse_strangers() -> None:
        host = f"{link.LOOPBACK}:{request.environ['SERVER_PORT']}"
        given_secret = request.path.removeprefix("/").partition("/")[0]
        allowed_origins: list[str | None] = [f"http://{host}"]
        # A browser names no origin when it opens a page or fetches one of that page's own files.
        if request.method == "GET":
            allowed_origins.append(None)
        if (
            not secrets.compare_digest(given_secret.encode(), secret.encode())
            or request.headers.get("Host") != host
            or request.headers.get("Origin") not in allowed_origins
        ):
            abort(403, "Open the whole address that `gazebias console` printed.")

    @app.after_request
    def add_policies(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", PAGE_POLICY)
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        # Windows may have another type on record for scripts, which a browser would then refuse.
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"
        return response

    @app.errorhandler(GazebiasError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[Response, int]:
        return jsonify(error=str(error)), 409

    @app.errorhandler(ValidationError)
    def explain_form(error: ValidationError) -> tuple[Response, int]:
        first = error.errors()[0]
        return jsonify(error=f"{' '.join(map(str, first['loc']))}: {first['msg']}."), 400


def _stored_file(folder: Path, name: str) -> Response:
    """Send a report, or one of its files. A name that leads out of the folder is not found."""
    response = send_from_directory(folder, name)
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


def _events(study_folder: Path, jobs: Jobs) -> Iterator[str]:
    """Yield server-sent events for one page: the session's news, and the job's state."""
    told: dict[str, object] = {}
    next_poll_s = 0.0
    for changes in link.watch(study_folder, JOB_POLL_S):
        if time.monotonic() >= next_poll_s:
            next_poll_s = time.monotonic() + JOB_POLL_S
            state = jobs.latest()
            job: dict[str, object] = {"job": state and state._asdict()}
            if job != told:
                changes, told = changes | job, job
        # Even an empty event is sent, because only writing shows that the page has been closed.
        yield f"data: {json.dumps(changes)}\n\n"


class OpenConsole(NamedTuple):
    address: str
    # A private file that leads a browser to the address. Other users can read a command line, so
    # the address itself must not be given to a browser as its argument.
    opening_file: Path
    server: BaseWSGIServer


@contextmanager
def open_console(study_folder: Path, port: int = 0) -> Iterator[OpenConsole]:
    """Bind a study's one console to a port, or with 0 to a free one. `server.run` then serves."""
    study_folder = study_folder.resolve()
    folder = private_folder(study_folder, "server")
    opening_file = folder / "open.html"
    lock = FileLock(folder / LOCK_FILE, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise GazebiasError(
            f"This study's console is running already. To see it, open {opening_file}."
        ) from None
    try:
        secret = secrets.token_urlsafe(24)
        # Waitress logs the address of a request that was cut off, and that holds the secret.
        logging.getLogger("waitress").setLevel(logging.ERROR)
        app = make_app(study_folder, secret)
        try:
            server = waitress.create_server(app, host=link.LOOPBACK, port=port, threads=THREADS)
        except OSError as error:
            raise GazebiasError(
                f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Leave out --port."
            ) from None
        assert isinstance(server, BaseWSGIServer)
        address = f"http://{link.LOOPBACK}:{server.effective_port}/{secret}/"
        write_private(opening_file, f'<meta http-equiv="refresh" content="0; url={address}">')
        yield OpenConsole(address, opening_file, server)
    finally:
        opening_file.unlink(missing_ok=True)
        with suppress(GazebiasError):
            Jobs(study_folder).forget()
        lock.release()
