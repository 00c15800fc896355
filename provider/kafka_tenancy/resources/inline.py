"""Runs a catalog's program in this process, as an inline program of Pulumi's Automation API.

Pulumi then neither asks pip for its packages nor starts another Python, and the catalog is not read again. The API's
own `Stack.up` would read the state three more times, so only its language server is used.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from pulumi.automation._server import LanguageServer
from pulumi.runtime.proto import language_pb2_grpc
from pulumi.runtime.proto.language_pb2 import RunRequest, RunResponse


class _LanguageServer(LanguageServer):
    _task: asyncio.Task[object] | None = None
    """The SDK's task that runs the program and waits for its registrations."""

    def __init__(self, program: Callable[[], None]) -> None:
        def tracked() -> None:
            self._task = asyncio.current_task()
            program()

        super().__init__(tracked)

    def Run(self, request: RunRequest, context: grpc.ServicerContext) -> RunResponse:  # noqa: N802
        """The SDK passes some failures for success, after which the engine would delete all that was not registered.

        It has logged any other, which the engine would print again unless it is told to bail out.
        """
        response = super().Run(request, context)  # type: ignore[no-untyped-call]
        task = self._task
        has_succeeded = task and task.done() and not task.cancelled() and not task.exception()
        return RunResponse(bail=bool(response.error) or not has_succeeded)


@contextmanager
def inline_program(program: Callable[[], None]) -> Iterator[list[str]]:
    """Gives the options with which one `pulumi up` runs this program instead of the project's."""
    server = grpc.server(ThreadPoolExecutor())
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(_LanguageServer(program), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield [f"--client=127.0.0.1:{port}", "--exec-kind=auto.inline"]
    finally:
        server.stop(0)
