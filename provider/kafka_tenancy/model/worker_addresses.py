"""The REST address of a Connect worker."""

from urllib.parse import urlsplit


def address_problem(url: str) -> str | None:
    """The message leaves the address out, since it may have a password in it."""
    if "@" in url:
        return "a worker's address has a login in it. Put that in KAFKA_TENANCY_CONNECT_USERNAME and _PASSWORD."
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if is_valid and url.isascii() and url.isprintable() and set(url).isdisjoint("?# "):
        return None
    return "this is not a worker's address. Write it like https://connect.example.com:8083."


def login_suffix(tenant: str) -> str:
    """The end of the variables that hold the login for one tenant's workers."""
    return "_" + tenant.replace("-", "_").upper()


def plain_url(url: str) -> str:
    return url.rstrip("/")
