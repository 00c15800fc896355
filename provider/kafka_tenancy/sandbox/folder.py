"""Where a sandbox keeps its files."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox.state import STATE_FILE, SandboxState


@dataclass(frozen=True)
class SandboxFolder:
    root: Path

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def pulumi_backend(self) -> Path:
        # With the data, since a stack is pinned to its cluster and is useless without it.
        return self.data / "pulumi"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    def settings(self, name: str) -> Path:
        return self.data / f"{name}.properties"

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def prepare(self, state: SandboxState) -> None:
        """Make the folder ready for a new cluster, deleting what an earlier one left."""
        if self.root.is_dir() and any(self.root.iterdir()) and not (self.root / STATE_FILE).exists():
            raise TenancyError(f"{self.root} holds files that are not a sandbox's. Choose an empty folder.")
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)  # It holds passwords.
        # First, since the state is what marks the folder as ours.
        state.save(self.root)
        for folder in (self.data, self.logs):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        self.pulumi_backend.mkdir()

    def delete_data(self) -> None:
        shutil.rmtree(self.data, ignore_errors=True)
