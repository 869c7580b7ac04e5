"""Serving the page on loopback, to this machine's own pages alone."""

import os
import signal
import socket
import warnings
from collections.abc import Callable
from typing import Any

import solara
import solara.server.settings
import solara.settings
import uvicorn

from abm.core.errors import InputError
from abm.view.page import View
from abm.view.settings import Settings

HOST = "127.0.0.1"

_starts: dict[str, Settings] = {}


@solara.component
def Page() -> None:
    """What Solara's server shows."""
    View(_starts)


def _own_pages_only(app: Any) -> Any:
    """Any site that is open in the browser could otherwise connect, or pose as this one."""

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope.get("headers", [])}
        host = headers.get(b"host", HOST)
        local = host.partition(":")[0] in (HOST, "localhost")
        if local and headers.get(b"origin", f"http://{host}") == f"http://{host}":
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await send({"type": "http.response.start", "status": 403})
            await send({"type": "http.response.body"})

    return guarded


def serve(starts: dict[str, Settings], port: int, ready: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or SIGTERM. `ready` is given the address. Port 0 is any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {cause}; give another as --port") from None
    _starts.update(starts)
    os.environ["SOLARA_APP"] = f"{__name__}:Page"
    solara.settings.assets.proxy = True  # the browser gets every script from this server,
    solara.settings.assets.cdn = "offline:"  # which has them all, and nowhere to ask for more
    solara.server.settings.theme.show_banner = False
    solara.server.settings.theme.loader = "plain"
    solara.server.settings.kernel.cull_timeout = "1m"  # a closed page's simulation stops

    warnings.filterwarnings("ignore", "Cookies with samesite")  # advice for a page in a frame

    from solara.server.starlette import app

    config = uvicorn.Config(_own_pages_only(app), log_level="error", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):  # the server raises it again once it has stopped
        signal.signal(number, server.handle_exit)
    with listener:
        ready(f"http://{HOST}:{listener.getsockname()[1]}")
        server.run([listener])
