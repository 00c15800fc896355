"""The JSON requests that a CI job sends to its host or to Vault."""

import itertools
import json
import ssl
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from http.client import HTTPException
from typing import Any

from kafka_tenancy.errors import TenancyError

_SECONDS = 30


def call(method: str, url: str, headers: Mapping[str, str], body: object = None, ca_file: str | None = None) -> Any:
    try:
        request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), method=method)
        # They have tokens, which must not follow a redirect to another host.
        for name, value in {"Content-Type": "application/json", **headers}.items():
            request.add_unredirected_header(name, value.strip())
        with urllib.request.urlopen(request, None, _SECONDS, context=ssl.create_default_context(cafile=ca_file)) as got:
            return json.load(got)
    except urllib.error.HTTPError as error:
        reason = f"{error.code} {' '.join(error.read(500).decode(errors='replace').split())}"
    except (OSError, HTTPException, ValueError) as error:
        reason = str(error) if isinstance(error, OSError) else type(error).__name__
    raise TenancyError(f"{method} {url.partition('?')[0]} failed: {reason}")


def pages(get: Callable[[str], Any], path: str) -> Iterator[Any]:
    """Every item of a listing. It reads until a page is empty, since a server may give fewer than were asked for."""
    answers = (get(f"{path}{'&' if '?' in path else '?'}per_page=100&page={page}") for page in itertools.count(1))
    return itertools.chain.from_iterable(itertools.takewhile(bool, answers))
