"""Who may open the app: the account that started it, and anyone with the token that it prints."""

import os
import secrets
import stat
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

Endpoint = tuple[IPv4Address | IPv6Address, int]

# It stays in this process: other accounts can read a command line, and jobs get the environment.
_TOKEN = secrets.token_hex(24)
_LOCAL_NAMES = {"localhost", "127.0.0.1", "::1"}
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_ASK_FOR_TOKEN = """<!doctype html>
<html lang="en"><title>Fairtone</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 sans-serif; max-width: 32rem; margin: 20vh auto; padding: 1rem">
<h1>Fairtone needs its token</h1>
<p>The token is in the terminal where the app was started, and is new at each start.
Whoever has it acts with the rights of the account that started the app.</p>
<form><label>Token <input name="token" type="password" size="30" required autofocus></label>
<button>Open</button></form>
"""


class Guard:
    """Middleware in front of every request: pages, the websocket, uploads and media."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        # A browser shares its cookies between ports, and each app has a token of its own.
        cookie = f"fairtone-token-{st.get_option('server.port')}"
        if _is_token(request.query_params.get("token", "")):
            return await self._app(scope, receive, _setting_cookie(cookie, request, send))
        if (
            _is_token(request.cookies.get(cookie, ""))
            or _is_token(request.headers.get("authorization", "").removeprefix("token "))
            or await run_in_threadpool(_is_from_this_account, request)
        ):
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":
            return await WebSocketClose()(scope, receive, send)
        return await HTMLResponse(_ASK_FOR_TOKEN, 403)(scope, receive, send)


@asynccontextmanager
async def announce(_app: object) -> AsyncIterator[None]:
    """Print the token, and open a browser, which Streamlit leaves to an `st.App`."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = f"{scheme}://localhost:{st.get_option('server.port')}/"
    address += st.get_option("server.baseUrlPath").strip("/")
    # Output that goes to a file, such as a Slurm log, is often readable by everyone.
    if sys.platform != "win32" and stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fchmod(sys.stdout.fileno(), 0o600)
    print("  If a token is asked for, use this. Whoever has it acts with your rights.")
    print(f"  {address}?token={_TOKEN}\n", flush=True)
    if not st.get_option("server.headless"):
        # The address goes into the browser's command line, so it has no token.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    yield


def _is_token(text: str) -> bool:
    return secrets.compare_digest(text.encode(), _TOKEN.encode())


def _setting_cookie(name: str, request: HTTPConnection, send: Send) -> Send:
    response = Response()
    response.set_cookie(name, _TOKEN, httponly=True, secure=request.scope["scheme"] == "https")
    header = b"set-cookie", response.headers["set-cookie"].encode()

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), header]}
        await send(message)

    return send_with_cookie


def _is_from_this_account(request: HTTPConnection) -> bool:
    """Whatever cannot be established counts as another account."""
    if sys.platform != "linux" or not request.client:
        return False
    with suppress(OSError, ValueError):
        if not _may_be_relayed(request):
            client, server = _endpoint(*request.client), _endpoint(*request.scope["server"])
            return _account_of(client, server) == os.geteuid()
    return False


def _may_be_relayed(request: HTTPConnection) -> bool:
    """Whether this account may only be passing the request on, as a proxy or a browser does.

    Uvicorn takes the client's address from X-Forwarded-For, so with that header it proves nothing.
    """
    headers, allowed_hosts = request.headers, set(st.get_option("server.allowedHosts"))
    is_served_to_others = not allowed_hosts or not allowed_hosts <= _LOCAL_NAMES
    own_origin = f"{request.scope['scheme'].replace('ws', 'http')}://{headers.get('host', '')}"
    return (
        is_served_to_others
        or urlsplit(own_origin).hostname not in _LOCAL_NAMES
        or headers.get("origin", own_origin) != own_origin
        or any(name.startswith(_PROXY_HEADERS) for name in headers)
    )


def _account_of(client: Endpoint, server: Endpoint) -> int | None:
    """Return the user id of the client's socket, if that is open on this machine."""
    for table in "/proc/net/tcp", "/proc/net/tcp6":
        with Path(table).open() as rows:
            for row in rows:
                if f":{client[1]:04X} " not in row:
                    continue
                _, local, remote, _, _, _, _, uid, _, inode, *_ = row.split()
                # A socket that has been closed has no inode, and may be listed as root's.
                if (_listed(local), _listed(remote)) == (client, server) and inode != "0":
                    return int(uid)
    return None


def _listed(text: str) -> Endpoint:
    """Read the kernel's ADDRESS:PORT, whose address is 32-bit words in the machine's order."""
    host, port = text.split(":")
    words = (int(host[at : at + 8], 16) for at in range(0, len(host), 8))
    return _endpoint(b"".join(word.to_bytes(4, sys.byteorder) for word in words), int(port, 16))


def _endpoint(host: str | bytes, port: int) -> Endpoint:
    """An IPv6 socket calls 127.0.0.1 ::ffff:127.0.0.1, and its peer may not."""
    address = ip_address(host)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped, port
    return address, port
