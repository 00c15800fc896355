"""Runs a catalog's program in this process, as an inline program of Pulumi's Automation API.

Pulumi then neither asks pip for its packages nor starts another Python, and the catalog is not read again. The API's
own `Stack.up` would read the state three more times, so only its language server is used.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from subprocess import Popen

import grpc

Program = Callable[[], object]


def run_inline(start: Callable[[list[str]], Popen[bytes]], load: Callable[[], Program]) -> int:
    """`start` starts a `pulumi up` with the options that it is given. Returns its exit status.

    The SDK and the program are loaded while the engine starts. Its first call waits until the server accepts it.
    """
    server = grpc.server(ThreadPoolExecutor())
    port = server.add_insecure_port("127.0.0.1:0")
    try:
        with start([f"--client=127.0.0.1:{port}", "--exec-kind=auto.inline"]) as engine:
            try:
                program = load()
                from kafka_tenancy.resources.language_server import add_language_server

                add_language_server(server, program)
            finally:
                # A server with no program fails the run at once, where the engine would wait for a silent one.
                server.start()
    finally:
        server.stop(0)
    return engine.returncode
