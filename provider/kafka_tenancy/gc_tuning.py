"""The garbage collectors of Python and of Pulumi's CLI, set for short runs that build many objects and keep them."""

import atexit
import gc
import os


def collect_rarely() -> None:
    """By default the garbage collector runs every 700 allocations, which costs a quarter of the time of `check`."""
    gc.set_threshold(100_000)


def skip_last_collection() -> None:
    """Python would free every object one by one just before the process ends. Call it only in our own processes."""
    atexit.register(gc.freeze)


def go_collects_rarely() -> dict[str, str]:
    """Variables for Pulumi's CLI, unless the user has set either. Near the limit, Go only collects more often."""
    variables = {"GOGC": "300", "GOMEMLIMIT": "1GiB"}
    return {} if variables.keys() & os.environ.keys() else variables
