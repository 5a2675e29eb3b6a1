"""The app belongs to the account that started it. Every server here is on loopback."""

import http.client
import os
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import CHROMIUM, app_process, chromium, new_page, upload, wait_until_idle
from components import access
from fairtone.io.audio import encode_audio
from job_helpers import PATIENCE_S
from signals import TUNE, melody

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux names a peer's account"
)

NOBODY = 65534
FAIRTONE = ("fairtone", "app", "--port")
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
# Each kind of request, with Streamlit's own answer to it.
REQUESTS = [
    ("GET", "/", {}, 200),
    ("GET", "/_stcore/health", {}, 200),
    ("GET", "/_stcore/stream", WEBSOCKET, 101),
    ("GET", "/media/none.wav", {}, 404),
    ("OPTIONS", "/_stcore/upload_file/session/file", {}, 204),
]


@pytest.fixture(scope="module", params=[{}, {"launcher": FAIRTONE}], ids=["streamlit", "fairtone"])
def served(request, tmp_path_factory):
    with app_process(tmp_path_factory.mktemp("home"), **request.param) as served:
        yield served


def connect(port, host="127.0.0.1", uid=None):
    """With ``uid``, a process of that account makes the connection, and hands it over."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if uid is None:
        return socket.create_connection((host, port), PATIENCE_S)
    if os.geteuid():
        pytest.skip("needs root, to connect from a second account")
    code = (
        f"import os, socket; os.setgid({uid}); os.setuid({uid}); "
        f"made = socket.socket({family.value}); made.connect((b'{host}', {port})); "
        "socket.socket(fileno=0).sendmsg([b'.'], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, "
        "made.fileno().to_bytes(4, os.sys.byteorder))])"
    )
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run([sys.executable, "-S", "-c", code], stdin=theirs, check=True)
        return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])


def ask(port, path="/", headers=None, method="GET", **source):
    with closing(http.client.HTTPConnection("localhost", port)) as connection:
        connection.sock = connect(port, **source)
        connection.request(method, path, headers=headers or {})
        with connection.getresponse() as response:
            return response


def statuses(port, headers=None, query="", **source):
    return [
        ask(port, path + query, own | (headers or {}), method, **source).status
        for method, path, own, _ in REQUESTS
    ]


OPEN, SHUT = [status for *_, status in REQUESTS], [403] * len(REQUESTS)


def test_the_account_that_started_it_needs_nothing_and_is_given_no_token(served):
    _, port, _ = served
    assert statuses(port) == OPEN
    assert "fairtone" not in ask(port).getheader("set-cookie", "")
    # At the near end of ssh -L, the port may be another.
    assert statuses(port, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}) == OPEN


def test_another_account_needs_the_token(served):
    _, port, token = served
    assert statuses(port, uid=NOBODY) == SHUT
    for wrong in "", token[:-1], "%C3%A9":
        assert statuses(port, query=f"?token={wrong}", uid=NOBODY) == SHUT
    cookie = ask(port, f"/?token={token}", uid=NOBODY).getheader("set-cookie")
    assert "HttpOnly" in cookie
    cookie = cookie.split(";")[0]
    assert statuses(port, {"Cookie": cookie}, uid=NOBODY) == OPEN
    assert statuses(port, {"Cookie": cookie[:-1]}, uid=NOBODY) == SHUT
    assert statuses(port, {"Authorization": f"token {token}"}, uid=NOBODY) == OPEN


def test_naming_the_owners_connection_in_a_header_gains_nothing(served):
    _, port, _ = served
    with connect(port) as owners:
        forwarded = {"X-Forwarded-For": f"127.0.0.1:{owners.getsockname()[1]}"}
        assert statuses(port, forwarded, uid=NOBODY) == SHUT


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Host": "fairtone.example.org"},
        {"X-Real-IP": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Host": "fairtone.example.org"},
        {"Host": "[bad"},
        {"Origin": "http://localhost:1"},
    ],
    ids=str,
)
def test_what_the_owners_proxy_or_browser_passes_on_needs_the_token(served, headers):
    assert statuses(served[1], headers) == SHUT


def test_the_token_opens_no_session_under_another_name(served):
    _, port, token = served
    headers = WEBSOCKET | {"Host": "fairtone.example.org"}
    assert ask(port, f"/_stcore/stream?token={token}", headers).status == 403


def test_with_a_proxys_name_allowed_everyone_needs_the_token(tmp_path):
    hosts = "localhost fairtone.example.org"
    with app_process(tmp_path, STREAMLIT_SERVER_ALLOWED_HOSTS=hosts) as (_, port, token):
        assert statuses(port) == SHUT
        assert statuses(port, {"Host": "fairtone.example.org"}, f"?token={token}") == OPEN


def test_ipv6_tells_accounts_apart_too(tmp_path, served):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    with app_process(tmp_path, STREAMLIT_SERVER_ADDRESS="::1") as (_, port, _):
        for at, host in (port, "::1"), (served[1], "::ffff:127.0.0.1"):
            assert statuses(at, host=host) == OPEN
            assert statuses(at, host=host, uid=NOBODY) == SHUT


def test_a_connection_that_was_closed_is_not_taken_for_roots():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with connect(server.getsockname()[1], uid=NOBODY) as client:
            ends = [access._endpoint(*end.getsockname()) for end in (client, server)]
            assert access._account_of(*ends) == NOBODY
        server.accept()[0].close()
        assert access._account_of(*ends) is None


def test_the_browser_opens_and_no_command_line_holds_the_token(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" $(env) > {opened}.part; mv {opened}.part {opened}\n')
    browser.chmod(0o700)
    settings = {"BROWSER": str(browser), "STREAMLIT_SERVER_HEADLESS": "false"}
    with app_process(tmp_path, **settings) as (server, port, token):
        deadline_s = time.monotonic() + PATIENCE_S
        while not opened.exists() and time.monotonic() < deadline_s:
            time.sleep(0.05)
        assert opened.read_text().split()[0] == f"http://localhost:{port}/"
        assert token not in opened.read_text() + Path(f"/proc/{server.pid}/cmdline").read_text()


def test_ctrl_c_is_a_normal_end(tmp_path):
    with app_process(tmp_path, FAIRTONE) as (server, port, _):
        assert ask(port).status == 200
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE_S) == 0


def test_a_log_that_gets_the_token_is_closed_to_others(tmp_path):
    (log := tmp_path / "log").touch()
    log.chmod(0o644)
    code = "import asyncio; from components.access import *; asyncio.run(announce(0).__aenter__())"
    settings = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "BROWSER": "true"}
    with log.open("w") as file:
        folder = Path(access.__file__).parents[1]
        subprocess.run([sys.executable, "-c", code], stdout=file, cwd=folder, env=settings)
    assert "?token=" in log.read_text()
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium, or FAIRTONE_CHROMIUM")
def test_a_visitor_types_the_token_once_and_can_upload(tmp_path):
    (take := tmp_path / "take.wav").write_bytes(encode_audio(melody(TUNE, 3)))
    everyone_is_asked = {"STREAMLIT_SERVER_ALLOWED_HOSTS": "localhost fairtone.example.org"}
    with app_process(tmp_path, **everyone_is_asked) as (_, port, token), chromium() as browser:
        page = new_page(browser)
        assert page.goto(f"http://localhost:{port}/transcribe").status == 403
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("stMain")).to_contain_text("Synthetic baritone")
        wait_until_idle(page)
        assert token not in page.url
        upload(page, "Upload recordings", take)
        expect(page.get_by_test_id("stMain")).to_contain_text("3 notes in 3.0 s")
        assert page.reload().status == 200
