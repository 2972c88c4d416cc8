"""Whom the console's server lets in, and how it runs commands."""

import http.client
import socket
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.experiments.console import link
from gazebias.experiments.console.actions import Form
from gazebias.experiments.console.jobs import Jobs
from gazebias.experiments.console.overview import next_id, study_overview
from gazebias.experiments.console.private import private_folder
from gazebias.experiments.console.server import make_app, open_console
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.template import create_study
from support.console import eventually, serving
from support.studies import NOTE, contents, folder_of, small_study

SECRET, PORT = "open-sesame", 8123
HOME = f"http://127.0.0.1:{PORT}"


@pytest.fixture
def study(tmp_path_factory):
    return small_study(tmp_path_factory)


@pytest.fixture
def app(study):
    return make_app(study, SECRET)


def ask(app, method, path, headers=None, **options):
    headers = {"Origin": HOME} if headers is None else headers
    return app.test_client().open(path, HOME, method=method, headers=headers, **options)


def test_every_address_refuses_a_wrong_secret_host_or_origin(app, study):
    before = contents(study)
    rules = list(app.url_map.iter_rules())
    assert len(rules) > 10
    for rule in rules:
        method = "POST" if "POST" in rule.methods else "GET"
        path = rule.build({"filename": "main.js", "source": "real", "name": "report.html"}, False)[
            1
        ]
        attempts = [
            (path.replace(f"/{SECRET}", ""), None),
            (path.replace(SECRET, SECRET[:-1]), None),
            (path.replace(SECRET, "é"), None),
            (path, {"Origin": HOME, "Host": f"elsewhere.invalid:{PORT}"}),
            (path, {"Origin": "http://elsewhere.invalid"}),
            (path, {"Origin": f"http://127.0.0.1:{PORT + 1}"}),
            (path, {"Origin": "null"}),
        ]
        if method == "POST":
            attempts.append((path, {}))
        for address, headers in attempts:
            response = ask(app, method, address, headers, json={"action": "verify"})
            assert response.status_code == 403, (address, headers)
            assert SECRET not in response.text
    assert Jobs(study).latest() is None
    assert contents(study) == before


def test_the_page_and_a_report_get_policies_that_allow_no_network(app, study):
    assert "default-src 'self'" in ask(app, "GET", f"/{SECRET}/").headers["Content-Security-Policy"]
    which = {"source": "synthetic", "participant": "007", "task": "bandit", "visit": 1}
    quality = ask(app, "GET", f"/{SECRET}/quality", query_string=which)
    assert quality.data == (folder_of(study) / "quality.html").read_bytes()
    assert quality.headers["Content-Security-Policy"].startswith("sandbox allow-scripts")
    assert "allow-same-origin" not in quality.headers["Content-Security-Policy"]


def test_no_address_leads_to_other_files(app, study):
    (study / "gazebias-report").mkdir()
    assert ask(app, "GET", f"/{SECRET}/report/real/../study.yaml").status_code == 404
    assert ask(app, "GET", f"/{SECRET}/page/../server.py").status_code == 404
    which = {"source": "real", "participant": "/../..", "task": "bandit", "visit": 1}
    assert "ID" in ask(app, "GET", f"/{SECRET}/quality", query_string=which).json["error"]


@pytest.mark.slow
def test_a_real_server_needs_its_secret_and_is_the_studys_only_one(tmp_path):
    create_study(tmp_path)
    with serving(tmp_path) as served:
        address = urlsplit(served.address)

        def status_of(path, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", address.port)
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

        assert status_of(address.path) == 200
        assert [status_of(path) for path in ("/", "/live", "/study", "/page/main.js")] == [403] * 4
        assert status_of(address.path, Host="elsewhere.invalid") == 403
        with pytest.raises(GazebiasError, match="running already"), open_console(tmp_path):
            pass


def test_it_listens_on_loopback_and_names_a_port_that_is_taken(tmp_path):
    with open_console(tmp_path) as opened:
        assert opened.server.socket.getsockname()[0] == "127.0.0.1"
        opened.server.close()
    assert not opened.opening_file.exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(GazebiasError, match="Leave out --port"), open_console(tmp_path, port):
            pass


def test_nothing_starts_beside_a_session_even_one_from_a_terminal(app, study):
    with link.SessionEnd(lambda _: "").listening(study):
        response = ask(app, "POST", f"/{SECRET}/start", json={"action": "run", "participant": "9"})
    assert response.json == {"error": "A session is running. Let it end, or stop it first."}


@pytest.mark.slow
def test_a_job_is_alone_can_be_cancelled_and_is_found_by_a_new_server(study):
    jobs = Jobs(study)
    jobs.start(Form(action="analyze", source="synthetic", fields={"age": "Wombat"}))
    with pytest.raises(GazebiasError, match="still running"):
        jobs.start(Form(action="verify"))
    eventually(lambda: jobs.latest().step)
    with pytest.raises(GazebiasError, match="still running"):
        Jobs(study).start(Form(action="verify"))
    assert 0 <= jobs.latest().share_done <= 1
    Jobs(study).cancel()
    eventually(lambda: not jobs.is_busy)
    assert Jobs(study).latest().state == "stopped"
    assert not (study / "gazebias-report-synthetic/report.html").exists()
    assert b"Wombat" not in b"".join(contents(private_folder(study, "job")).values())


@given(st.text(max_size=30))
def test_users_text_stays_inside_its_own_option(text):
    for action in ("run", "resume", "pay", "exclude", "discard", "fetch"):
        filled, plain = (
            Form(action=action, participant=value, group=value, reason=value, fields={"a": value})
            for value in (f"-{text}", "plain")
        )
        names = [[word.partition("=")[0] for word in form.words()] for form in (filled, plain)]
        assert names[0] == names[1]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [([], None), (["ann"], None), (["009", "002"], "010"), (["P7", "x"], "P8"), (["99"], "100")],
)
def test_the_next_id_is_written_like_the_highest(codes, expected):
    assert next_id(codes) == expected


def test_the_overview_says_what_is_next_and_owed(study):
    (source,) = study_overview(study)["sources"]
    finished, stopped = source["people"]
    assert finished["next"] == {"action": "run", "task": "saccade", "visit": 2}
    assert stopped["next"] == {"action": "resume", "task": "bandit", "visit": 1}
    (session,) = stopped["sessions"]
    assert (session["state"], session["valid_trials"], session["notes"]) == ("partial", 2, [NOTE])
    assert session["owed"] == session["earned"]
    assert sum(source["balance"]["first task"].values()) == 2
