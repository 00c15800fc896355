"""Clients of AWS's APIs. boto3 is an extra, and finds its credentials and endpoints in its own ways."""

from typing import Any

from kafka_tenancy.errors import TenancyError


def aws_client(service: str, region: str | None) -> Any:
    """Threads may share it. It gives up within about 20 seconds on a service that does not answer."""
    try:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, NoRegionError
    except ImportError:
        raise TenancyError("Calls to AWS need the `aws` extra. Run `pip install boto3`.") from None
    config = Config(connect_timeout=3, read_timeout=6, retries={"mode": "standard", "total_max_attempts": 3})
    try:
        session: Any = boto3.Session()
        return session.client(service, region_name=region, config=config)
    except NoRegionError:
        raise TenancyError(
            "No AWS region is set. Give it in the environment's file, or as AWS_DEFAULT_REGION."
        ) from None
    except (BotoCoreError, ValueError) as error:
        raise TenancyError(f"AWS's settings on this machine cannot be used: {error}") from None
