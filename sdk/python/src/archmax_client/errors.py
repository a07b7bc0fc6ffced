"""The error for a refused request."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from .models import Problem


class ArchmaxError(Exception):
    """The server, or a proxy in front of it, refused a request."""

    def __init__(self, problem: Problem, retry_after: float | None = None) -> None:
        super().__init__(problem, retry_after)
        self.problem = problem
        self.status = problem["status"]
        self.code = problem["code"]
        """It is stable between releases. An answer that is not the server's own has `http.error`."""
        self.retry_after = retry_after
        """The seconds that the answer asks to wait before another try."""

    def __str__(self) -> str:
        return f"{self.problem['detail']} ({self.status} {self.code})"


def error_of(response: httpx.Response) -> ArchmaxError:
    problem: Problem = {
        "status": response.status_code,
        "title": response.reason_phrase,
        "code": "http.error",
        "detail": f"The answer has the status {response.status_code}.",
    }
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        with suppress(ValueError, TypeError):
            problem.update(response.json())
    return ArchmaxError(problem, _seconds_to_wait(response.headers.get("Retry-After", "")))


def _seconds_to_wait(header: str) -> float | None:
    """Retry-After is a number of seconds, or from some proxies a date."""
    if header.isdecimal():
        return float(header)
    try:
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    except ValueError:
        return None
