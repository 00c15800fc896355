"""Keeps a program with many resources from spending its time on waiting for them."""

import asyncio

import pulumi
from pulumi.runtime.sync_await import _sync_await

from kafka_tenancy.resources import engine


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


def send_ahead(provider: pulumi.ProviderResource) -> None:
    """Send what is declared so far, so that the provider works on the claim while the program declares the rest."""
    [answer] = _sync_await(asyncio.gather(provider.id.future(), return_exceptions=True))
    # That is how the SDK says that the engine has stopped. Any other failure is its to report, when the program ends.
    if isinstance(answer, pulumi.RunError):
        raise answer
    send_declared()
