"""The SDK's language server for an inline program, made to report every failure."""

import asyncio
from collections.abc import Callable

import grpc
from pulumi.automation._server import LanguageServer
from pulumi.runtime.proto import language_pb2_grpc
from pulumi.runtime.proto.language_pb2 import RunRequest, RunResponse


class _LanguageServer(LanguageServer):
    _task: asyncio.Task[object] | None = None
    """The SDK's task that runs the program and waits for its registrations."""

    def __init__(self, program: Callable[[], object]) -> None:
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


def add_language_server(server: grpc.Server, program: Callable[[], object]) -> None:
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(_LanguageServer(program), server)
