"""A client of Prometheus's query API."""

import math
import os
import re
import time
from collections.abc import Mapping
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import msgspec

from kafka_tenancy.background import in_background
from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.metrics import PrometheusEntry
from kafka_tenancy.costs.metrics.errors import PrometheusError, QueryTooLargeError
from kafka_tenancy.costs.metrics.login import HOW_TO_LOG_IN, PrometheusLogin
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import VARIABLE_PREFIX

Steps = dict[int, float]
"""Values by the number of their step, from 0. A step with no reading is left out."""
Labels = Mapping[str, str]
Series = tuple[Labels, Steps]

URL = f"{VARIABLE_PREFIX}PROMETHEUS_URL"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_TIMEOUT_SECONDS = 150
_LONGEST_GET = 4000
_TOO_LARGE = re.compile(r"(?i)too many samples|query timed out|the query (exceeded|hit) the max|exceeds the limit")
"""How Prometheus, Mimir and Cortex refuse a query for its size."""


class _Result(msgspec.Struct):
    metric: dict[str, str]
    value: tuple[float, float] | None = None
    values: list[tuple[float, float]] = []


class _Data(msgspec.Struct):
    result: list[_Result]


class _Answer(msgspec.Struct):
    data: _Data
    warnings: list[str] = []


def address_of(environment: Environment, url: str | None = None) -> str | None:
    """Prometheus's address from --prometheus, else from the variable, else from the environment's file."""
    return url or os.environ.get(URL) or environment.prometheus.url


class Prometheus:
    def __init__(self, url: str, variables: Mapping[str, str], settings: PrometheusEntry | None = None) -> None:
        if "@" in url:
            raise TenancyError(f"Prometheus's address has a login in it. Take that out. {HOW_TO_LOG_IN}")
        try:
            address = urlsplit(url)
        except ValueError:
            address = urlsplit("")
        if address.scheme not in ("http", "https") or not address.hostname:
            raise TenancyError(f"'{url}' is not the address of a Prometheus. Write it like http://127.0.0.1:9090.")
        self._url = url.rstrip("/")
        self._login = PrometheusLogin(settings or PrometheusEntry(), variables)
        # A proxy cannot reach this machine's loopback.
        self._opener = build_opener(ProxyHandler({} if address.hostname in _LOOPBACK else None))

    def over(self, query: str, period: Period, steps: range | None = None) -> list[Series]:
        """The query's value at the end of each step, or of these steps."""
        step, steps = period.step_milliseconds / 1000, steps or range(period.steps)
        first = period.end.timestamp() - step * (period.steps - 1)
        seconds = {"start": first + step * steps[0], "end": first + step * steps[-1], "step": step * steps.step}
        times = {name: f"{value:.3f}" for name, value in seconds.items()}
        return [
            (each.metric, {round((at - first) / step): value for at, value in each.values})
            for each in self._ask("query_range", {"query": query, **times})
        ]

    def at_end(self, query: str, period: Period) -> list[Series]:
        """The query's value at the end of the period, as step 0."""
        results = self._ask("query", {"query": query, "time": f"{period.end.timestamp():.3f}"})
        return [(each.metric, {0: each.value[1]}) for each in results if each.value and math.isfinite(each.value[1])]

    def samples(self, selector: str, period: Period) -> list[tuple[Mapping[str, str], list[tuple[float, float]]]]:
        """Each series as it was scraped: times and values."""
        asked = {"query": f"{selector}[{round(period.seconds)}s]", "time": f"{period.end.timestamp():.3f}"}
        return [(each.metric, each.values) for each in self._ask("query", asked)]

    def _ask(self, path: str, parameters: Mapping[str, str]) -> list[_Result]:
        # AWS signs a space as %20, never as a plus.
        url, form = f"{self._url}/api/v1/{path}", urlencode(parameters, quote_via=quote)
        request = Request(f"{url}?{form}") if len(form) <= _LONGEST_GET else Request(url, form.encode())
        self._login.add_to(request)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                # Not strict, since values come as text.
                answer = msgspec.json.decode(response.read(), type=_Answer, strict=False)
        except HTTPError as error:
            with error:
                said = " ".join(error.read(300).decode(errors="replace").split())
            fix = (
                self._login.advice
                if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
                else "Check the address, or ask for a shorter period."
            )
            raise (QueryTooLargeError if _TOO_LARGE.search(said) else PrometheusError)(
                f"Prometheus answered HTTP {error.code}",
                f"Prometheus at {self._url} answered HTTP {error.code}: {said!r}. {fix}",
            ) from None
        except msgspec.DecodeError:
            raise PrometheusError(
                "what answers at Prometheus's address is not its API",
                f"What answers at {self._url} is not Prometheus's API. Check the address.",
            ) from None
        except (OSError, HTTPException, ValueError) as error:
            raise PrometheusError(
                "no Prometheus answers at its address",
                f"No Prometheus answers at {self._url} ({error}). Check the address.",
            ) from None
        if answer.warnings:
            # That is how a store that is partly down answers, and the missing part would read as idle.
            raise PrometheusError(
                "Prometheus gave a partial answer",
                f"Prometheus at {self._url} gave a partial answer: {answer.warnings[0]!r}. Try again.",
            )
        return answer.data.result


class TimedPrometheus(Prometheus):
    """A client whose queries share one deadline."""

    def __init__(self, url: str, variables: Mapping[str, str], settings: PrometheusEntry, seconds: float) -> None:
        super().__init__(url, variables, settings)
        self._deadline = time.monotonic() + seconds
        self._too_late = f"Prometheus's answers took more than {seconds:g} s"

    def seconds_left(self) -> float:
        """The seconds until the deadline. Raises PrometheusError after it."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise PrometheusError(self._too_late)
        return left

    def _ask(self, path: str, parameters: Mapping[str, str]) -> list[_Result]:
        left, ask = self.seconds_left(), super()._ask
        # A socket's timeout bounds neither the look-up of a name nor an answer that trickles.
        answer = in_background(lambda: ask(path, {**parameters, "timeout": f"{left + 1:.3f}"}))
        try:
            return answer.result(left)
        except TimeoutError:
            raise PrometheusError(self._too_late) from None
