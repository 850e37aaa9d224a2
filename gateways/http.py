"""One way to make an HTTP call: with a deadline, a size limit and no redirects."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

import httpx
from django.conf import settings

from gateways.errors import Nonsense, Refused, Throttled, Unavailable

MAX_ANSWER_BYTES = 10_000_000
_before_call: list[Callable[[], None]] = []


def before_each_call(hook: Callable[[], None]) -> None:
    """Run `hook` before every outside call. It may raise to stop the call."""
    _before_call.append(hook)


def announce_call() -> None:
    for hook in _before_call:
        hook()


@cache
def _client(pid: int) -> httpx.Client:
    # Keyed by process, because a forked worker must not share its parent's sockets.
    return httpx.Client(headers={"User-Agent": "refund-desk"})


@dataclass(frozen=True)
class Answer:
    provider: str
    status: int
    headers: httpx.Headers
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body, parse_float=Decimal)
        except (ValueError, RecursionError):
            raise Nonsense(f"{self.provider} answered with something that is not JSON.") from None

    def ok(self) -> "Answer":
        """Return a 2xx answer; turn any other into the error that says what it proves."""
        said = f"{self.provider} answered HTTP {self.status}"
        if 200 <= self.status < 300:
            return self
        if self.status == 429:
            raise Throttled(self.provider, self.headers.get("Retry-After"))
        if self.status in (401, 403):
            raise Refused("provider_credentials", f"{said}: check its credentials and their rights.", final=False)
        if 400 <= self.status < 500 and self.status not in (408, 409, 423, 424, 425):
            raise Refused("provider_refused", f"{said}.")
        raise Unavailable(f"{said}.")


def call(provider: str, method: str, url: str, **options: Any) -> Answer:
    announce_call()
    return send(provider, method, url, **options)


def send(provider: str, method: str, url: str, **options: Any) -> Answer:
    """For a caller that has announced the call itself."""
    timeout = settings.PROVIDER_TIMEOUT
    deadline = time.monotonic() + timeout
    body = bytearray()
    try:
        with _client(os.getpid()).stream(method, url, timeout=timeout, **options) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise Nonsense(f"{provider} answered with more than {MAX_ANSWER_BYTES // 1_000_000} MB.")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("deadline")
    except httpx.TimeoutException:
        raise Unavailable(f"{provider} did not answer within {timeout:g} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"The connection to {provider} failed ({type(error).__name__}).") from None
    return Answer(provider, response.status_code, response.headers, bytes(body))
