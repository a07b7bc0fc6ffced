"""The connection to a server."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

import httpx
from typing_extensions import Self

from .environment import Environment
from .models import NewTenantSession, TenantSession
from .transport import Query, Token, Transport


class Client:
    """Calls the server at an address such as `https://agents.example.com`. Threads can share one.

    `token` is an API key or a tenant token. A function is called before each request, so it can renew one.
    `retries` is how often a request that is safe to repeat is sent again, and 0 sends it once.
    `timeout` is the longest silence in seconds. It does not limit the wait for an outcome or for events.
    """

    def __init__(self, server: str, token: Token, *, retries: int = 4, timeout: float = 60) -> None:
        self._transport = Transport(server, token, retries, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.http.close()

    def environment(self, agent: str, name: str = "main") -> Environment:
        """Give the sessions of an agent's environment. It sends no request."""
        return Environment(self._transport, agent, name)

    def grant_tenant(self, body: NewTenantSession) -> TenantSession:
        """Trade the API key for a token that reaches only one end user's sessions."""
        return cast(TenantSession, self.request("POST", "/tenant-sessions", json=body).json())

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Query | None = None,
        json: object = None,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Call any route below /api/v1. A refusal is raised as an `ArchmaxError`, and only a GET is repeated."""
        request = self._transport.build(method, path, query, json=json, content=content, headers=headers)
        return self._transport.send(request)

    def paginate(self, path: str, query: Query | None = None) -> Iterator[Any]:
        """Give every item of any list. It asks for a page only when the one before is used up."""
        return self._transport.paginate(path, query)
