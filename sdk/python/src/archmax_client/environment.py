"""The sessions of one environment of an agent."""

import uuid
from collections.abc import Generator, Iterator, Mapping
from typing import cast

import httpx

from . import models
from .events import SessionEvent, stream_events
from .transport import Transport, segment
from .uploads import Files, encode_firing

Answer = models.Receipt | models.Outcome


class Environment:
    """A call that fires answers with a receipt. With `wait` it answers with the outcome, unless a service is down.

    Each such call makes its own idempotency key. Give one to repeat a call safely after your own program has restarted.
    """

    def __init__(self, transport: Transport, agent: str, name: str) -> None:
        self._transport = transport
        self._root = f"/agents/{segment(agent)}/environments/{segment(name)}"

    def start(
        self, body: models.Start, *, files: Files | None = None, wait: bool = False, idempotency_key: str | None = None
    ) -> Answer:
        """Send a message to a new session, or to the one that `sessionId` names."""
        return self._fire(f"{self._root}/sessions", body, files, wait, idempotency_key)

    def chat(
        self,
        workflow: str,
        body: models.ChatMessage,
        *,
        files: Files | None = None,
        wait: bool = False,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Send a message to a thread. The messages of one thread share a session."""
        return self._fire(f"{self._root}/chat/{segment(workflow)}", body, files, wait, idempotency_key)

    def decide(
        self, session_id: str, body: models.Choice, *, wait: bool = False, idempotency_key: str | None = None
    ) -> Answer:
        """Answer a pending decision, or vote on it."""
        return self._fire(f"{self._path(session_id)}/decide", body, None, wait, idempotency_key)

    def reply(
        self, session_id: str, body: models.Remark, *, wait: bool = False, idempotency_key: str | None = None
    ) -> Answer:
        """Talk to a session that awaits a decision."""
        return self._fire(f"{self._path(session_id)}/reply", body, None, wait, idempotency_key)

    def deliver(
        self,
        session_id: str,
        body: models.Delivery,
        *,
        files: Files | None = None,
        wait: bool = False,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Wake a session that waits for input."""
        return self._fire(f"{self._path(session_id)}/deliver", body, files, wait, idempotency_key)

    def cancel(self, session_id: str, *, wait: bool = False, idempotency_key: str | None = None) -> Answer:
        """End a running or parked session."""
        return self._fire(f"{self._path(session_id)}/cancel", None, None, wait, idempotency_key)

    def feedback(self, session_id: str, body: models.Rating) -> models.Feedback:
        """Rate a session from 0 to 1. It replaces the caller's earlier rating."""
        request = self._transport.build("POST", f"{self._path(session_id)}/feedback", json=body)
        return cast(models.Feedback, self._transport.send(request).json())

    def session(self, session_id: str) -> models.SessionDetail:
        return cast(models.SessionDetail, self._get(self._path(session_id)).json())

    def sessions(self, **filters: str | int | bool | None) -> Iterator[models.SessionSummary]:
        """Give every session that fits, newest first. The filters are the route's, and `limit` is a page's size."""
        return self._transport.paginate(f"{self._root}/sessions", filters)

    def chats(self) -> Iterator[models.Conversation]:
        """Give the caller's own chats, newest first."""
        return self._transport.paginate(f"{self._root}/chats")

    def files(self, session_id: str) -> Iterator[models.StoredFile]:
        """Give a session's files. A tenant gets only those that the agent hands over."""
        return self._transport.paginate(f"{self._path(session_id)}/files")

    def download(self, session_id: str, path: str) -> bytes:
        return self._get(f"{self._path(session_id)}/files/{segment(path)}").content

    def events(self, session_id: str, *, after: int = 0, follow: bool = True) -> Generator[SessionEvent, None, None]:
        """Stream a session's events until it ends, and go on after a dropped connection.

        It begins after the event whose `seq` is `after`. Without `follow`, it also ends when the session parks or is
        postponed.
        """
        return stream_events(self._transport, self._path(session_id), after, follow)

    def _path(self, session_id: str) -> str:
        return f"{self._root}/sessions/{segment(session_id)}"

    def _get(self, path: str) -> httpx.Response:
        return self._transport.send(self._transport.build("GET", path))

    def _fire(
        self, path: str, fields: Mapping[str, object] | None, files: Files | None, wait: bool, key: str | None
    ) -> Answer:
        # The server takes an empty key as none, and a repeat would then fire again.
        if key is not None and not key.strip():
            raise ValueError("The idempotency key is empty.")
        headers = {"Idempotency-Key": key or str(uuid.uuid4())}
        timeout = self._transport.http.timeout
        if wait:
            timeout = httpx.Timeout(timeout.connect, read=None)
        with encode_firing(fields, files) as body:
            request = self._transport.build("POST", path, {"wait": wait}, headers=headers, timeout=timeout, **body)
            return cast(Answer, self._transport.send(request, keyed=True).json())
