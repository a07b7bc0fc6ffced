"""A session's events, read over as many connections as that takes."""

import json
import time
from collections.abc import Generator
from contextlib import closing
from typing import Any

import httpx
from httpx_sse import EventSource

from .models import SessionDetail
from .retries import back_off, may_pass
from .transport import Transport

SessionEvent = dict[str, Any]
"""Each has `type`, `level` and `ts`. The manual's page on events has each type's other fields."""

# The server sends comments to keep a connection open, so one that misses several of them is dead.
_COMMENT_EVERY_SECONDS = 15
_LONGEST_SILENCE_SECONDS = 4 * _COMMENT_EVERY_SECONDS


def stream_events(transport: Transport, session: str, after: int, follow: bool) -> Generator[SessionEvent, None, None]:
    """Give each stored event of the session at this path once, and in order."""
    last_id, failures, at_rest = str(after), 0, False
    while True:
        request = transport.build(
            "GET",
            f"{session}/events",
            {"follow": follow},
            headers={"Last-Event-ID": last_id},
            timeout=_LONGEST_SILENCE_SECONDS,
        )
        # The transport has already repeated a request that fails here.
        response = transport.send(request, stream=True)
        opened = time.monotonic()
        try:
            with closing(response):
                for message in EventSource(response).iter_sse():
                    last_id = message.id or last_id
                    # httpx-sse turns the server's comments into empty messages.
                    if message.data:
                        failures = 0
                        yield json.loads(message.data)
        except httpx.TransportError as error:
            # A quiet session's connection may bring only comments before a proxy cuts it, and that is no failure.
            if time.monotonic() - opened > _COMMENT_EVERY_SECONDS and response.num_bytes_downloaded:
                failures = 0
            if failures >= transport.retries or not may_pass(error):
                raise
        else:
            # A node that stops also ends its streams properly.
            # So the end counts only if the session was at rest before the connection began.
            if at_rest:
                return
            at_rest = _is_at_rest(transport.send(transport.build("GET", session)).json(), follow)
            if at_rest:
                continue
        back_off(failures)
        failures += 1


def _is_at_rest(session: SessionDetail, follow: bool) -> bool:
    if follow:
        return session["queued"] == 0 and session["outcome"] != "waiting"
    return session["queued"] == 0 or "postponed" in session
