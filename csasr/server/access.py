"""Who may use the server: the token, web pages' origins, and AudioSocket's addresses."""

import hashlib
import hmac
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from aiohttp import BasicAuth, web

from csasr.errors import CsasrError
from csasr.server.config import ServerConfig
from csasr.server.refusal import Refusal

MIN_TOKEN_LENGTH = 8


class Access:
    def __init__(self, config: ServerConfig) -> None:
        if config.token is None and not _is_loopback(config.host):
            raise CsasrError(
                f"Others could reach the server at '{config.host}', so it needs a token. "
                "Set CSASR_TOKEN, or name a file that holds one with --token-file."
            )
        if config.token is not None and len(config.token) < MIN_TOKEN_LENGTH:
            raise CsasrError(
                f"The token needs at least {MIN_TOKEN_LENGTH} characters. "
                "Make one with `openssl rand -hex 16`."
            )
        self._digest = _digest(config.token) if config.token else None
        self._origins = {origin.lower().rstrip("/") for origin in config.allow_origin}
        self._networks = config.audiosocket_allow

    @property
    def needs_token(self) -> bool:
        return self._digest is not None

    def check_token(self, token: object) -> None:
        """Compare digests, so that the time tells neither the token's letters nor its length."""
        if self._digest and not (
            isinstance(token, str) and hmac.compare_digest(_digest(token), self._digest)
        ):
            raise Refusal("The token is missing or wrong.", "token")

    def check_origin(self, request: web.Request) -> None:
        """Refuse another site's page, also one that has pointed its own name at this machine."""
        host, origin = request.host.lower(), request.headers.get("Origin", "").lower()
        if not self.needs_token and not _is_loopback(_host_name(host)):
            raise Refusal(
                "Without a token the server answers only as localhost. Set CSASR_TOKEN.", "origin"
            )
        if origin and origin.partition("://")[2] != host and origin not in self._origins:
            raise Refusal("Pages of this origin need the server's --allow-origin.", "origin")

    def allows_audiosocket(self, peer: str) -> bool:
        address = _address(peer)
        if not self._networks:
            return address.is_loopback
        return any(address in network for network in self._networks)


def token_of(request: web.Request) -> str | None:
    """Return a bearer token, the password of basic authentication, or the URL's `token`."""
    header = request.headers.get("Authorization", "")
    scheme, _, credentials = header.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    with suppress(ValueError):
        return BasicAuth.decode(header).password
    return request.query.get("token")


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogatepass")).digest()


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or _address(name).is_loopback
    except ValueError:
        return False


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
