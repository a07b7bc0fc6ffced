"""A typed client for an archmax server. The bodies of requests and answers are in `archmax_client.models`."""

from standardwebhooks import WebhookVerificationError

from .client import Client
from .environment import Answer, Environment
from .errors import ArchmaxError
from .events import SessionEvent
from .uploads import Files
from .webhooks import WebhookEvent, verify_webhook

__all__ = [
    "Answer",
    "ArchmaxError",
    "Client",
    "Environment",
    "Files",
    "SessionEvent",
    "WebhookEvent",
    "WebhookVerificationError",
    "verify_webhook",
]
