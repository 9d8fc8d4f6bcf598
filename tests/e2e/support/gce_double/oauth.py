"""Google's token endpoint, the two kinds of credential file that lead to it, and their tokens."""

import base64
import functools
import json
import secrets
import time

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from .errors import ApiError

JWT_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
WIDEST_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
SCOPES = {WIDEST_SCOPE, "https://www.googleapis.com/auth/compute"}
CLOCK_SKEW = 300


class GrantError(Exception):
    status = 400

    def __init__(self, description, error="invalid_grant"):
        super().__init__(description)
        self.body = {"error": error, "error_description": description}


@functools.cache
def private_key(name):
    """One key for each name, since making one is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def private_key_text(name):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return private_key(name).private_bytes(*form, serialization.NoEncryption()).decode()


def _decode(part):
    if set(part) & set("+/"):
        raise ValueError("not URL-safe Base64")
    return base64.b64decode(part + "=" * (-len(part) % 4), altchars=b"-_", validate=True)


class OAuth:
    def __init__(self, url, project):
        self.url = url
        self.lifetime = 3600
        self.grants = []
        self._deadlines, self._holders = {}, {}
        self.service_account = {
            "type": "service_account",
            "project_id": project,
            "private_key_id": secrets.token_hex(20),
            "private_key": private_key_text("account"),
            "client_email": f"farm@{project}.iam.example",
            "token_uri": url,
        }
        self.user = {
            "type": "authorized_user",
            "client_id": "1234.apps.example",
            "client_secret": "d-" + secrets.token_hex(12),
            # These signs are lost unless the client encodes its form.
            "refresh_token": "1//0+&=" + secrets.token_hex(20),
            "quota_project_id": project,
            "token_uri": url,
        }

    def secrets(self):
        """Texts that must never be shown or stored."""
        key_line = self.service_account["private_key"].splitlines()[2]
        refresh = self.user["refresh_token"][-40:]
        return [key_line, refresh, self.user["client_secret"], *self._deadlines]

    def issue(self, scopes=(WIDEST_SCOPE,), account=None):
        """`account` is the one that is attached to a VM, or None for the user."""
        token = "ya29." + secrets.token_urlsafe(96)
        self._holders[token] = account, set(scopes)
        self._deadlines[token] = time.monotonic() + self.lifetime
        return token

    def expire_tokens(self):
        self._deadlines = dict.fromkeys(self._deadlines, 0)

    def authorize(self, header, scopes):
        """Gives the token's attached account, if it has one of the scopes."""
        kind, _, token = header.partition(" ")
        if kind != "Bearer" or self._deadlines.get(token, 0) <= time.monotonic():
            raise ApiError(401, "authError", "Request had invalid authentication credentials.")
        account, held = self._holders[token]
        if not held & set(scopes):
            raise ApiError(403, "insufficientPermissions", "Insufficient authentication scopes.")
        return account

    def reply(self, *holder):
        token = self.issue(*holder)
        return {"access_token": token, "expires_in": self.lifetime, "token_type": "Bearer"}

    def grant(self, form):
        kind, scopes = form.get("grant_type"), [WIDEST_SCOPE]
        if kind == JWT_GRANT:
            claims = self._verify(form.get("assertion", ""))
            self._check_claims(claims)
            scopes = claims["scope"].split()
        elif kind != "refresh_token":
            raise GrantError(f"Invalid grant_type: {kind}", "unsupported_grant_type")
        elif any(form.get(key) != self.user[key] for key in ("client_id", "client_secret")):
            raise GrantError("The OAuth client was not found.", "invalid_client")
        elif form.get("refresh_token") != self.user["refresh_token"]:
            raise GrantError("Token has been expired or revoked.")
        self.grants.append(kind)
        return self.reply(scopes)

    def _verify(self, assertion):
        try:
            header, claims, signature = map(_decode, assertion.split("."))
            signed = assertion.rpartition(".")[0].encode()
            key = private_key("account").public_key()
            key.verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
            if json.loads(header).get("alg") != "RS256":
                raise ValueError("not RS256")
            return json.loads(claims)
        except (ValueError, InvalidSignature) as error:
            raise GrantError("Invalid JWT Signature.") from error

    def _check_claims(self, claims):
        if claims.get("iss") != self.service_account["client_email"]:
            raise GrantError("Invalid grant: account not found")
        # Google's newer clients name Google's endpoint, wherever they send the assertion.
        if claims.get("aud") not in {self.url, "https://oauth2.googleapis.com/token"}:
            raise GrantError("Invalid JWT: Failed audience check.")
        if not SCOPES & set(claims.get("scope", "").split()):
            raise GrantError("Invalid OAuth scope.", "invalid_scope")
        issued, expires, now = claims.get("iat"), claims.get("exp"), time.time()
        whole = isinstance(issued, int) and isinstance(expires, int)
        if not (whole and issued - CLOCK_SKEW <= now < expires <= issued + 3600):
            raise GrantError("Invalid JWT: Check your iat and exp values.")
