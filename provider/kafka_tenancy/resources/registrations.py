"""Keeps a program with many resources from spending its time on waiting for them."""

import asyncio
from collections import deque
from collections.abc import Iterable
from typing import TypeVar

import pulumi
from pulumi.runtime.sync_await import _sync_await

from kafka_tenancy.resources import engine

R = TypeVar("R", bound=pulumi.CustomResource)
MOST_UNANSWERED = 100
"""A registration takes some 60 KB until the engine has answered it, so a large stack sends only so many ahead."""


def drop_debug_messages() -> None:
    """The SDK sends the engine several for each resource and waits for each, though only `--debug` shows them."""
    if not engine.shows_debug_messages():
        pulumi.log.debug = lambda *_arguments, **_options: None


def start_registrations() -> None:
    """Give the event loop one turn, as a call to a provider's function would.

    If no registration has started when the program ends, the SDK waits on all outputs anew each time that one
    resolves, which is quadratic. Once they have started, it waits for the registrations one by one.
    """
    _sync_await(asyncio.sleep(0))


def send_declared() -> None:
    """Give the SDK time to send the registrations that wait for no other, and wait for no answer."""
    _sync_await(asyncio.sleep(0.02))


async def _answered(resource: pulumi.CustomResource) -> None:
    [answer] = await asyncio.gather(resource.id.future(), return_exceptions=True)
    # That is how the SDK says that the engine has stopped. Any other failure is its to report, when the program ends.
    if isinstance(answer, pulumi.RunError):
        raise answer


def declare_paced(declaring: Iterable[pulumi.CustomResource], kept: type[R]) -> list[R]:
    """Declare them with at most MOST_UNANSWERED under way. Returns those of one type, so that the rest can be freed."""

    async def declare() -> list[R]:
        found, unanswered = [], deque[pulumi.CustomResource]()
        for resource in declaring:
            if isinstance(resource, kept):
                found.append(resource)
            unanswered.append(resource)
            if len(unanswered) == MOST_UNANSWERED:
                await _answered(unanswered.popleft())
        return found

    # Once for all, since each such call leaves the event loop more to do in the next.
    return _sync_await(declare())


def send_ahead(provider: pulumi.ProviderResource) -> None:
    """Send what is declared so far, so that the provider works on the claim while the program declares the rest."""
    _sync_await(_answered(provider))
    send_declared()
