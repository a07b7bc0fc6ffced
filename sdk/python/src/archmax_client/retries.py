"""Which failures are worth another try, and how long to wait for it."""

import random
import time

import httpx

from .errors import ArchmaxError

_PASSING_STATUSES = (429, 502, 503, 504)
_LONGEST_WAIT_SECONDS = 60


def may_pass(error: Exception) -> bool:
    if isinstance(error, ArchmaxError):
        return error.status in _PASSING_STATUSES and (error.retry_after or 0) <= _LONGEST_WAIT_SECONDS
    return isinstance(error, httpx.NetworkError | httpx.TimeoutException | httpx.RemoteProtocolError)


def back_off(failures: int, error: Exception | None = None) -> None:
    """Wait longer after each failure in a row, and at least as long as the error asks."""
    # The random part keeps clients that failed together from coming back together.
    own = 0.5 * 2 ** min(failures, 4) * random.uniform(0.5, 1)
    asked = error.retry_after if isinstance(error, ArchmaxError) else None
    time.sleep(max(own, asked or 0))
