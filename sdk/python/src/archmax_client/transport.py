"""Sends requests with the token, raises refusals, and repeats what is safe to repeat."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx

from .errors import ArchmaxError, error_of
from .retries import back_off, may_pass

Token = str | Callable[[], str]
Query = Mapping[str, str | int | bool | None]


def segment(text: str) -> str:
    """Encode one part of a path."""
    # In a URL, these would lead to another route.
    if text in ("", ".", ".."):
        raise ValueError(f"{text!r} cannot be a part of a path.")
    return quote(text, safe="")


class Transport:
    def __init__(self, server: str, token: Token, retries: int, timeout: float) -> None:
        self.http = httpx.Client(base_url=server.rstrip("/") + "/api/v1", timeout=timeout)
        self.retries = retries
        self._token = token

    def build(self, method: str, path: str, query: Query | None = None, **options: Any) -> httpx.Request:  # noqa: ANN401
        """Make a request. The options are those of httpx."""
        # httpx would take a whole URL, and send the token there.
        if not path.startswith("/"):
            raise ValueError("A path begins with /, and is below /api/v1.")
        given = {name: value for name, value in (query or {}).items() if value is not None}
        return self.http.build_request(method, path, params=given or None, **options)

    def send(self, request: httpx.Request, *, keyed: bool = False, stream: bool = False) -> httpx.Response:
        """Only a GET is repeated, and a request that is `keyed` with an idempotency key which its route honours."""
        retries = self.retries if keyed or request.method == "GET" else 0
        failures = 0
        while True:
            request.headers["Authorization"] = self._authorization()
            try:
                return self._send_once(request, stream)
            except (ArchmaxError, httpx.TransportError) as error:
                if failures >= retries or not may_pass(error):
                    raise
                back_off(failures, error)
                failures += 1

    def paginate(self, path: str, query: Query | None = None) -> Iterator[Any]:
        query = dict(query or {})
        while True:
            page = self.send(self.build("GET", path, query)).json()
            yield from page["items"]
            if not page.get("next"):
                return
            query["cursor"] = page["next"]

    def _authorization(self) -> str:
        token = (self._token() if callable(self._token) else self._token).strip()
        # The error of httpx would quote the token.
        if not re.fullmatch("[!-~]+", token):
            raise ValueError("The token is empty, or has a character that no token has.")
        return f"Bearer {token}"

    def _send_once(self, request: httpx.Request, stream: bool) -> httpx.Response:
        response = self.http.send(request, stream=stream)
        if response.is_success:
            return response
        try:
            response.read()
        finally:
            response.close()
        raise error_of(response)
