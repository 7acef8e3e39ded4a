"""Signing in from a browser. The token goes in a cookie, as images and frames send no header."""

from fastapi import APIRouter, Request, Response

from treeshelf.library import access
from treeshelf.server.bodies import Body
from treeshelf.server.guard import COOKIE, unauthorized

router = APIRouter(tags=["session"])

_KEPT_SECONDS = 30 * 86_400


class SignIn(Body):
    token: str


@router.post("/session", status_code=204)
def sign_in(request: Request, body: SignIn) -> Response:
    secret = body.token.strip()
    if access.look_up(request.app.state.library, secret)[1] is None:
        return unauthorized()
    response = Response(status_code=204)
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(
        COOKIE, secret, _KEPT_SECONDS, secure=secure, httponly=True, samesite="strict"
    )
    return response


@router.delete("/session", status_code=204)
def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
