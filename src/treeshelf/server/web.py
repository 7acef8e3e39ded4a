"""The built web app. Its state lives in the query string, so `/` is its only page."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from treeshelf.server.errors import refusal

_BUILT = Path(__file__).parent / "static"
_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def serve_web_app(app: FastAPI) -> None:
    app.mount("/assets", StaticFiles(directory=_BUILT / "assets", check_dir=False))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        if not (index := _BUILT / "index.html").exists():
            return refusal(
                404, "not_found", "The web app is not built. Run `npm run build` in web/."
            )
        headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
        return FileResponse(index, headers=headers)
