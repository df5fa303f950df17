"""A viser server that only this machine can reach, and only from the server's own page."""

from __future__ import annotations

import atexit
import io
from contextlib import ExitStack, redirect_stdout
from http import HTTPStatus
from typing import Any, Mapping
from unittest import mock
from urllib.parse import urlsplit

import viser
import websockets.asyncio.server
from viser._messages import RunJavascriptMessage

LOOPBACK_ADDRESS = "127.0.0.1"
LOOPBACK_NAMES = (LOOPBACK_ADDRESS, "localhost", "::1")
KEEPALIVE_S = {"ping_interval": 2, "ping_timeout": 8, "close_timeout": 1}
"""A page behind a broken tunnel counts as closed after the sum of these."""


def is_own_page(headers: Mapping[str, str]) -> bool:
    """Whether a request may be answered. Any port will do, since a tunnel can change it.

    A browser lets every site open a socket to loopback, but names that site as the Origin. A site that has its own
    name resolve to loopback shows in the Host.
    """
    try:
        host = headers["Host"]
        own_origin = f"http://{host}"
        return urlsplit(own_origin).hostname in LOOPBACK_NAMES and headers.get("Origin", own_origin) == own_origin
    except (LookupError, ValueError):
        return False


def open_private_server(port: int, label: str, stack: ExitStack) -> viser.ViserServer:
    """Listen on `port`, or the next free one, until `stack` is closed."""
    serve = websockets.asyncio.server.serve

    def serve_own_page(*arguments: Any, process_request: Any, **options: Any) -> Any:
        def answer(connection: Any, request: Any) -> Any:
            if not is_own_page(request.headers):
                return connection.respond(
                    HTTPStatus.FORBIDDEN, "This viewer answers only its own page, on localhost.\n"
                )
            response = process_request(connection, request)
            if response is not None:
                # Nor may another site put the page in a frame, and collect key presses for it.
                response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
            return response

        return serve(*arguments, process_request=answer, **options, **KEEPALIVE_S)

    # viser checks no request and has no hook for it, so its one call of websockets is wrapped. Its version is pinned.
    with mock.patch.object(websockets.asyncio.server, "serve", serve_own_page), redirect_stdout(io.StringIO()):
        server = viser.ViserServer(LOOPBACK_ADDRESS, port, label, verbose=False)
    stack.callback(_stop_quietly, server)
    # Its share button would open a tunnel to the internet.
    server.gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
    server.gui.main_panel.dock_right()
    return server


def keep_keys_from_the_view(server: viser.ViserServer) -> None:
    """viser flies its view with w, a, s, d, q, e and the arrows. It hears them on the document, after its hotkeys."""
    script = "document.documentElement.addEventListener('keydown', (event) => event.stopPropagation())"
    server._websock_server.queue_message(RunJavascriptMessage(script))


def _stop_quietly(server: viser.ViserServer) -> None:
    atexit.unregister(server.stop)
    with redirect_stdout(io.StringIO()):
        server.stop()
