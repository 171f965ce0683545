"""A small OpenID provider on loopback. It checks the client's secret and PKCE, and can be told to misbehave."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET = "hallplan", "secret"


def new_key():
    return RSAKey.generate_key(2048, {"kid": "1"})


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer, self.key, self.grants = f"http://127.0.0.1:{self.server_port}", new_key(), {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def authorize(self, address, claims, *, sign=None, userinfo=None):
        """What its sign-in page does: gives the address to which the browser goes back."""
        asked, code = dict(parse_qsl(urlsplit(address).query)), secrets.token_hex(8)
        assert address.startswith(f"{self.issuer}/authorize?") and asked["code_challenge_method"] == "S256"
        now = int(time.time())
        usual = {"iss": self.issuer, "aud": CLIENT_ID, "sub": "1", "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        token = (sign or self.sign)({name: value for name, value in (usual | claims).items() if value is not None})
        self.grants[code] = asked | {"id_token": token}
        self.userinfo = userinfo or {}
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def sign(self, claims, key=None):
        return jwt.encode({"alg": "RS256", "kid": "1"}, claims, key or self.key)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider = self.server
        routes = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "userinfo"}
        about = {name: f"{provider.issuer}/{path}" for name, path in (routes | {"jwks_uri": "keys"}).items()}
        match self.path:
            case "/.well-known/openid-configuration" | "/alias/.well-known/openid-configuration":
                self.answer(about | {"issuer": provider.issuer, "id_token_signing_alg_values_supported": ["RS256"]})
            case "/keys":
                self.answer({"keys": [provider.key.as_dict(private=False)]})
            case "/userinfo":
                self.answer(provider.userinfo)
            case _:
                self.answer({}, 404)

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        grant = self.server.grants.pop(sent["code"], {})
        proof = (base64url(hashlib.sha256(sent["code_verifier"].encode()).digest()), sent["redirect_uri"])
        credentials = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            self.answer({"error": "invalid_client"}, 401)
        elif proof != (grant.get("code_challenge"), grant.get("redirect_uri")):
            self.answer({"error": "invalid_grant"}, 400)
        else:
            identity = {"id_token": grant["id_token"]} if grant["id_token"] else {"userinfo": {"sub": "1"}}
            self.answer({"access_token": "access", "token_type": "Bearer", "expires_in": 600} | identity)

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
