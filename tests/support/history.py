"""A real Prometheus that holds past samples, for what a short run of a broker cannot show."""

import datetime
import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from kafka_tenancy.costs.metrics import names as metric_names
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.sandbox import prometheus
from kafka_tenancy.sandbox.cache import cached
from kafka_tenancy.sandbox.ports import LOOPBACK, free_ports
from kafka_tenancy.sandbox.processes import wait_until

NAN = float("nan")


def promtool() -> Path:
    """From PATH, or else unpacked from Debian's package: conda-forge's Prometheus comes without it."""
    if found := shutil.which("promtool"):
        return Path(found)

    def unpack(folder: Path) -> None:
        assert shutil.which("apt-get"), "Install promtool, which comes with Prometheus, and put it on PATH."
        (folder / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder / 'lists'}", f"-oDir::Cache={folder}"]
        subprocess.run([*apt, "update"], check=True)
        has_own_package = (
            subprocess.run([*apt, "download", "promtool"], cwd=folder, capture_output=True).returncode == 0
        )
        if not has_own_package:
            subprocess.run([*apt, "download", "prometheus"], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], check=True)
        shutil.rmtree(folder / "lists")

    return cached("promtool", "Unpacking promtool", unpack) / "usr/bin/promtool"


class History:
    """A value is a number, or a function of the seconds since the start that gives None for no sample."""

    def __init__(self, period: Period, scrape_seconds: int = 30) -> None:
        self.period = period
        # Off the edges of steps, which Prometheus 2 counts in both and Prometheus 3 in one.
        self._times = range(1, int(period.seconds), scrape_seconds)
        self._samples = tempfile.SpooledTemporaryFile(10**7, "w+")  # noqa: SIM115

    @classmethod
    def of_an_hour(cls):
        return cls(Period.last("1h", datetime.datetime.now(datetime.UTC).replace(minute=0, second=0)))

    def add(self, metric, value, **labels):
        text = ",".join(f"{name}={json.dumps(str(each))}" for name, each in ({"job": "kafka"} | labels).items())
        start = self.period.start.timestamp()
        samples = ((second, value(second) if callable(value) else value) for second in self._times)
        self._samples.write("".join(f"{metric}{{{text}}} {v} {start + t}\n" for t, v in samples if v is not None))

    def broker(self, instance=1, busy=0.1, up=lambda _: True, **labels):
        labels["instance"] = instance
        self.add(metric_names.BROKER, lambda second: 3 if up(second) else None, **labels)
        if busy is not None:
            self.add(metric_names.REQUEST_IDLE, lambda second: second * (1 - busy) if up(second) else None, **labels)
            self.add(metric_names.NETWORK_IDLE, lambda second: 0.9 if up(second) else None, **labels)

    def client(self, resource, rate, delay=NAN, instance=1, **labels):
        """`resource` is Produce, Fetch or Request. The labels of a bucket are `user` and `clientId`."""
        labels |= {"resource": resource, "instance": instance}
        self.add(metric_names.REQUEST_TIME if resource == "Request" else metric_names.BYTE_RATE, rate, **labels)
        self.add(metric_names.THROTTLE_TIME, delay, **labels)

    def load(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "prometheus.yaml").write_text("{}")
        with self._samples, (folder / "samples").open("w") as file:
            self._samples.seek(0)
            shutil.copyfileobj(self._samples, file)
            file.write("# EOF\n")
        # promtool reads the whole file again for each block.
        create = [promtool(), "tsdb", "create-blocks-from", "--max-block-duration=1500h", "--quiet"]
        subprocess.run([*create, "openmetrics", "samples", "tsdb"], cwd=folder, check=True)
        (folder / "samples").unlink()

    def served(self, folder: Path):
        self.load(folder)
        return serving(folder)


@contextmanager
def serving(folder: Path, *options: str):
    """Yields the address of a Prometheus on the samples that were loaded into the folder."""
    port = next(free_ports())
    server = prometheus.launch(folder, port, folder / "log", "--storage.tsdb.retention.time=1y", *options)
    try:
        wait_until(lambda: prometheus.is_ready(port), [server])
        yield f"http://{LOOPBACK}:{port}"
    finally:
        server.stop(kill=True)
