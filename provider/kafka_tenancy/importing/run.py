"""One run of `import`: proposes tenant files for what was read from a cluster, writes them, and reports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.changes.drift.declared import differences
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.importing.entries import Entry
from kafka_tenancy.importing.environment import with_keys
from kafka_tenancy.importing.files import ImportReport, catalog_text, tenant_files
from kafka_tenancy.importing.msk import without_iam_acls
from kafka_tenancy.importing.proposal import propose
from kafka_tenancy.importing.teams import Teams
from kafka_tenancy.importing.unused import activity_notes
from kafka_tenancy.model.activity import Activity
from kafka_tenancy.model.survey import GroupMember, Survey
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.rules import enforce, findings_of


@dataclass(frozen=True)
class ImportRun:
    directory: Path
    environment: str
    context: PlanContext
    new_environment: Entry | None
    """The keys for the environment's file, if it has none yet."""

    def _load(self, drafts: Mapping[str, bytes]) -> Catalog:
        return load_catalog(self.directory, tenants_required=False, drafts=drafts)

    def _plan_with(self, drafts: Mapping[str, bytes]) -> Plan:
        drafted = self._load(drafts)
        return Plan(drafted, drafted.environment(self.environment), self.context)

    def _environment_file(self, more_keys: Entry) -> dict[str, bytes]:
        if self.new_environment is None:
            return {}
        return {f"environments/{self.environment}.yaml": catalog_text(self.new_environment | more_keys).encode()}

    def write(
        self,
        live: Survey,
        prefixes: list[str],
        teams: Teams | None,
        members_for: Callable[[Plan], dict[str, list[GroupMember] | None]],
        activity: Activity | None,
    ) -> ImportReport:
        """`members_for` reads the members of the groups that `drift` would look at in a plan."""
        files = self._environment_file({})
        enforce(before := self._plan_with(files))
        live = without_iam_acls(live, before)
        proposal = propose(
            before,
            live,
            prefixes,
            lambda tenants: self._plan_with(files | tenant_files(tenants)),
            teams,
            lambda plan: replace(live, groups=members_for(plan)),
            activity,
        )
        shared = proposal.remainder.environment
        # Tens of thousands of ACLs would pass a file's limit. They are then printed, as for a file that exists.
        if (whole := self._environment_file(shared)) and not self._load(whole).findings:
            files, shared = whole, {}
        files |= tenant_files(proposal.tenants)
        after = self._plan_with(files)
        _write(self.directory, files)
        return ImportReport(
            written=sorted(files),
            environment=shared,
            left_out=proposal.remainder.left_out,
            changes=sorted(differences(DriftContext(after, live))),
            findings=findings_of(with_keys(after, shared)),
            teams=proposal.notes,
            unseen=list(live.unseen.values()),
            activity=activity_notes(activity) if activity else [],
        )


def _write(directory: Path, files: Mapping[str, bytes]) -> None:
    """Writes all of the files or none, since they refer to each other."""
    written: list[Path] = []
    for name, content in files.items():
        path = directory / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as stream:
                written.append(path)
                stream.write(content)
        except OSError as error:
            for each in written:
                each.unlink()
            raise TenancyError(f"Nothing was written, because of {path}: {error.strerror}. Mend that first.") from None
