"""A web site on loopback, whose pages a test sets and whose requests it can read."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LocalServer:
    """Calls `self.answer(handler)` for every request."""

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):  # the client may hang up
                    server.answer(self)

            do_POST = do_GET  # noqa: N815

            def reply(self, status, body=b"", headers=None):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **(headers or {})}.items():
                    if value is not None:
                        self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_details):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_details):
        self._http.shutdown()
        self._http.server_close()


class Website(LocalServer):
    def __init__(self):
        self.pages = {}  # by path: a function of the handler
        self.statuses = []  # of the pages that `serve` set

    def serve(self, path, body, content_type="text/html; charset=utf-8", **headers):
        """A page that has an ETag unless one is given as None. Returns its address."""
        body = body.encode() if isinstance(body, str) else body
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"', **headers}
        headers = {name.replace("_", "-"): value for name, value in headers.items()}

        def page(handler):
            asked = handler.headers["If-None-Match"] or handler.headers["If-Modified-Since"]
            same = asked and asked == (headers["ETag"] or headers.get("Last-Modified"))
            self.statuses.append(304 if same else 200)
            if same:
                handler.reply(304)
            else:
                handler.reply(200, body, {"Content-Type": content_type, **headers})

        return self.handle(path, page)

    def redirect(self, path, target):
        return self.handle(path, lambda handler: handler.reply(302, b"", {"Location": target}))

    def fail(self, path, status):
        return self.handle(path, lambda handler: handler.reply(status))

    def handle(self, path, page):
        self.pages[path] = page
        return self.url + path

    def answer(self, handler):
        self.pages.get(handler.path, lambda missing: missing.reply(404))(handler)


def article(title, *sections):
    """A page with site furniture round its main content. Sections are (heading, text)."""
    body = "".join(f"<h2>{heading}</h2><p>{text}</p>" for heading, text in sections)
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body>"
        '<nav><a href="/">Home</a> <a href="/shop">Webshop</a></nav>'
        f"<main><h1>{title}</h1>{body}</main><footer>Cookie settings</footer></body></html>"
    )
