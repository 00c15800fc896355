"""The headers of a query: a token or a password, Mimir's tenant, a gateway's own, and AWS's signature."""

import base64
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.request import Request

from kafka_tenancy.catalog.metrics import PrometheusEntry
from kafka_tenancy.costs.metrics.errors import PrometheusError
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import VARIABLE_PREFIX

TOKEN, USERNAME, PASSWORD, HEADERS = (
    f"{VARIABLE_PREFIX}PROMETHEUS_{name}" for name in ("TOKEN", "USERNAME", "PASSWORD", "HEADERS")
)
HOW_TO_LOG_IN = f"Set {TOKEN}, or {USERNAME} and {PASSWORD}."


def _authorization(variables: Mapping[str, str]) -> str | None:
    if token := variables.get(TOKEN, "").strip():
        if not (token.isascii() and token.isprintable()):
            raise TenancyError(f"{TOKEN} has a line break or another character that no token has. Set it again.")
        return f"Bearer {token}"
    if user := variables.get(USERNAME):
        return "Basic " + base64.b64encode(f"{user}:{variables.get(PASSWORD, '')}".encode()).decode()
    return None


def _headers(text: str) -> dict[str, str]:
    found = {}
    for number, line in enumerate(text.splitlines(), start=1):
        if header := re.fullmatch(r"([\w-]+): *([ -~]+)", line.strip(), re.ASCII):
            found[header[1].lower()] = header[2]
        elif line.strip():
            raise TenancyError(f"Line {number} of {HEADERS} is no header. Write one a line in ASCII, like Name: value.")
    return found


class PrometheusLogin:
    def __init__(self, settings: PrometheusEntry, variables: Mapping[str, str]) -> None:
        self._region = settings.aws_region
        stated = {"x-scope-orgid": settings.org_id, "authorization": _authorization(variables)}
        self._headers = {name: value for name, value in stated.items() if value} | _headers(variables.get(HEADERS, ""))
        if self._region and "authorization" in self._headers:
            raise TenancyError(
                "A query that is signed for AWS can have no other login. "
                f"Remove prometheus.aws_region, or unset {TOKEN}, {USERNAME} and any Authorization in {HEADERS}."
            )

    @property
    def advice(self) -> str:
        """What to do about a query that was denied."""
        if self._region:
            return f"Check that the workspace is in {self._region}, and that this AWS login has aps:QueryMetrics on it."
        return f"{HOW_TO_LOG_IN} Mimir also needs prometheus.org_id, and Amazon's service prometheus.aws_region."

    def add_to(self, request: Request) -> None:
        """Adds the login's headers, none of which follows a redirect."""
        headers = self._headers | ({"content-type": "application/x-www-form-urlencoded"} if request.data else {})
        for name, value in (self._signed(request, headers, self._region) if self._region else headers).items():
            request.add_unredirected_header(name, value)

    @cached_property
    def _aws(self) -> Any:
        """The session keeps its credentials, and renews those that expire."""
        from botocore.session import get_session

        return get_session()

    def _signed(self, request: Request, headers: dict[str, str], region: str) -> dict[str, str]:
        try:
            from botocore.auth import SigV4Auth
            from botocore.awsrequest import AWSRequest
            from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
        except ImportError:
            raise PrometheusError("prometheus.aws_region needs boto3. Run `pip install boto3`") from None
        signed = AWSRequest(request.get_method(), request.full_url, headers, request.data)
        try:
            if not (credentials := self._aws.get_credentials()):
                raise NoCredentialsError
            SigV4Auth(credentials.get_frozen_credentials(), "aps", region).add_auth(signed)
        except (BotoCoreError, ClientError, OSError) as error:
            raise PrometheusError(
                "there is no AWS login to sign queries with",
                f"Queries cannot be signed for prometheus.aws_region: {error}. Log in to AWS, as its CLI would.",
            ) from None
        return dict(signed.headers.items())
