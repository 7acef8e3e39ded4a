"""Keeps other web sites out: a page elsewhere can make a browser call this server."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from treeshelf.server.errors import refusal


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                headers["Cross-Origin-Resource-Policy"] = "same-origin"
            await send(message)

        refused = _refuse(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_with_headers)


def _refuse(headers: Headers) -> Response | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    if not is_loopback(_host_name(host)):  # a foreign name that resolves here is DNS rebinding
        detail = f"This server does not answer to {host!r}. Open it as localhost or 127.0.0.1."
        return refusal(421, "foreign_host", detail)
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        detail = f"Pages from {origin!r} may not call this server. Use its own web app."
        return refusal(403, "foreign_origin", detail)
    return None


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
