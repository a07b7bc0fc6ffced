"""Checks the signature of a notification that the server sent to a webhook."""

from collections.abc import Mapping
from typing import Any, TypedDict, cast

from standardwebhooks import Webhook


class WebhookEvent(TypedDict):
    type: str
    timestamp: str
    data: dict[str, Any]
    """The manual's page on notifications has each type's keys."""


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> WebhookEvent:
    """Give the event in a request that the server signed.

    The body must be as it arrived, not parsed and encoded again. It raises a `WebhookVerificationError` if the
    signature is wrong, or its time is more than five minutes off.
    """
    return cast(WebhookEvent, Webhook(secret).verify(body, dict(headers)))
