"""Google's consent page and token service, as their guides describe them."""

import base64
import hashlib
import json
import secrets
from functools import cache
from urllib.parse import urlencode

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

SCOPE = "https://www.googleapis.com/auth/drive.readonly"
USER = "keeper@example.com"
ROBOT = "shelf@example.iam.gserviceaccount.com"

_CLIENT = {"client_id": "shelf.apps.example", "client_secret": "desktop-secret"}


@cache
def _key():
    return rsa.generate_private_key(65_537, 2_048)


class Accounts:
    def __init__(self, url):
        self.answer = "allow"  # what the user does on the consent page; or "deny" or "untick"
        self.access_tokens = {}  # whose each is
        self.refresh_tokens = set()
        self._codes = {}
        self._addresses = {"auth_uri": f"{url}/consent", "token_uri": f"{url}/token"}

    def write_client(self, path):
        path.write_text(json.dumps({"installed": _CLIENT | self._addresses}))
        return path

    def write_key(self, path):
        plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        pem = _key().private_bytes(serialization.Encoding.PEM, *plain).decode()
        key = {"type": "service_account", "client_email": ROBOT, "private_key": pem}
        path.write_text(json.dumps(key | self._addresses))
        return path

    def revoke(self):
        self.access_tokens.clear()
        self.refresh_tokens.clear()

    def consent(self, query):
        """Where the browser is sent."""
        assert query["redirect_uri"].startswith("http://127.0.0.1:")
        assert (query["scope"], query["code_challenge_method"]) == (SCOPE, "S256")
        self._codes[code := secrets.token_hex()] = query
        outcome = {"error": "access_denied"} if self.answer == "deny" else {"code": code}
        return f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}"

    def token(self, form):
        """The status and the reply."""
        reply, email = {"token_type": "Bearer", "expires_in": 3599}, None
        if form["grant_type"] == "authorization_code":
            asked = self._codes.pop(form["code"], {})
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            if asked.get("code_challenge") == base64.urlsafe_b64encode(digest).decode().strip("="):
                email, reply["scope"] = USER, "openid" if self.answer == "untick" else SCOPE
            if (asked.get("access_type"), asked.get("prompt")) == ("offline", "consent"):
                reply["refresh_token"] = secrets.token_hex()
                self.refresh_tokens.add(reply["refresh_token"])
        elif form["grant_type"] == "refresh_token":
            known = form["refresh_token"] in self.refresh_tokens
            email = USER if known and _CLIENT.items() <= form.items() else None
        else:
            as_pem = (serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
            claims = jwt.decode(form["assertion"], _key().public_key().public_bytes(*as_pem))
            email = (claims.get("sub") or claims["iss"]) if claims["scope"] == SCOPE else None
        if email is None:
            return 400, {"error": "invalid_grant", "error_description": "Token has been revoked."}
        self.access_tokens[token := secrets.token_hex()] = email
        return 200, reply | {"access_token": token}
