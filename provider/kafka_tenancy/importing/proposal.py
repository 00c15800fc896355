"""Drafts tenant files, plans them as `pulumi up` would, and backs off from what would fail or change anything."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from kafka_tenancy.catalog.document import KeyPath
from kafka_tenancy.changes.drift import judge_drift
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.importing.access import PrincipalAccess, free_access
from kafka_tenancy.importing.entries import Entry, binding_entries, binding_problem
from kafka_tenancy.importing.environment import with_keys
from kafka_tenancy.importing.namespaces import Sorter, check_prefixes
from kafka_tenancy.importing.principal_owners import PrincipalOwners
from kafka_tenancy.importing.quotas import fits, guess_quotas
from kafka_tenancy.importing.remainder import Remainder, topic_problem
from kafka_tenancy.importing.streams import internal_topics, streams_applications
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.importing.teams import Teams
from kafka_tenancy.importing.tenants import ClusterReading, draft_tenants
from kafka_tenancy.importing.unused import unused_bindings
from kafka_tenancy.importing.waivers import quoted_binding, waivers_for
from kafka_tenancy.model.acls import Binding, user_of
from kafka_tenancy.model.activity import Activity
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.names import resource_of
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.rules import findings_of
from kafka_tenancy.plan.rules.identities import deployers
from kafka_tenancy.plan.rules.owners import is_within, resource_owners
from kafka_tenancy.plan.tenant_clients import TenantClient

Planner = Callable[[Mapping[str, Entry]], Plan]
"""Plans the catalog as it would be with these tenants' files added."""

_ORDER = (
    *("cost_center", "owner", "prefix", "client_id", "adopt", "enabled", "acl_style", "quota"),
    *("topics", "grants", "applications", "connect", "acls"),
)


@dataclass(frozen=True)
class Proposal:
    tenants: dict[str, Entry]
    remainder: Remainder
    notes: list[Finding]
    """Warnings about the file of teams."""


def _errors(plan: Plan) -> list[Finding]:
    if plan.catalog.findings:
        raise TenancyError(
            f"Nothing was written, because a new file would not be readable: {plan.catalog.findings[0]} "
            "To make smaller tenants, state their prefixes with --prefix or --teams."
        )
    return [finding for finding in findings_of(plan) if finding.severity == "error"]


def _blamed(tenants: Iterable[str], plan: Plan) -> Iterator[tuple[str, KeyPath]]:
    """The tenant and the path of each value on a line that has an error."""
    places = {(finding.file, finding.line) for finding in _errors(plan)}
    for name in tenants if places else ():
        document = plan.directory.tenants[name].document
        yield from ((name, path) for path, line in document.lines.items() if (document.file, line) in places)


def _section(client: TenantClient) -> str:
    return "connect" if client.name in client.tenant.connect else "applications"


class _Proposer:
    def __init__(self, found: ClusterReading, planner: Planner, teams: Teams, unused: Collection[Binding]) -> None:
        self._found, self._planner, self._teams, self._unused = found, planner, teams, unused
        self._survey, self._before = found.survey, found.taken.plan

    def files(self, tenants: Mapping[str, Entry], extra: Mapping[str, Entry] | None = None) -> dict[str, Entry]:
        return {name: self._completed(name, each | (extra or {}).get(name, {})) for name, each in tenants.items()}

    def _completed(self, name: str, tenant: Entry) -> Entry:
        entry = {"cost_center": name, "adopt": True} | tenant
        if team := self._teams.by_name.get(name):
            entry |= {key: value for key in ("cost_center", "owner") if (value := getattr(team, key))}
        # What was found on one cluster says nothing about the others.
        has_others = len(self._before.catalog.environments) > 1
        only_here = {"environments": {self._before.environment.name: {"enabled": True}}} if has_others else {}
        entry |= {"enabled": False} if only_here else {}
        return {key: entry[key] for key in _ORDER if key in entry} | only_here

    def roles(self) -> tuple[dict[str, Entry], Plan]:
        """Files with roles alone, which give no binding that the cluster lacks, and their plan."""
        refusals: Counter[str] = Counter()
        settings: set[tuple[str, str, str]] = set()
        while True:
            tenants = draft_tenants(self._found, refusals)
            for name, topic, key in settings:
                entry = tenants[name]["topics"][topic]
                entry.get("config", {}).pop(key, None)
                if entry.get("config") == {}:
                    del entry["config"]
            plan = self._planner(self.files(tenants))
            blamed = set(_blamed(tenants, plan))
            refused = {
                (name, str(x[1]), str(x[3])) for name, x in blamed if len(x) == 4 and x[::2] == ("topics", "config")
            }
            entries = {(name, path[:2]) for name, path in blamed}
            is_applied = plan.environment.cluster.authorizer
            added = plan.bindings.difference(self._before.bindings, self._survey.acls or ()) if is_applied else set()
            widened = {binding.principal for binding in added}
            failed = {
                client.principal
                for name in tenants
                for client in plan.directory.clients[name]
                if client.principal in widened or (name, (_section(client), client.name)) in entries
            }
            if not failed and refused <= settings:
                return tenants, plan
            refusals.update(failed)
            settings |= refused

    def write_out(self, tenants: Mapping[str, Entry], plan: Plan) -> None:
        """Adds each binding that no role gives to the file of the tenant whose names it is about, if there is one."""
        clients = {(each.tenant.name, each.principal): each for each in plan.directory.all_clients}
        platform, written = deployers(plan), defaultdict[tuple[str, str], list[Binding]](list)
        for binding in (x for access in self._found.access.values() for x in access.bindings - plan.bindings):
            levels = resource_owners(plan).covering(resource_of(binding))
            owners = (owner.tenant for level in levels for owner in level if owner.tenant in tenants)
            tenant = next((each for each in owners if is_within(plan, binding, each)), None)
            if tenant and not (binding.permission == "deny" and user_of(binding.principal) in platform):
                written[tenant, binding.principal if (tenant, binding.principal) in clients else ""].append(binding)
        for (tenant, principal), bindings in written.items():
            client = clients.get((tenant, principal))
            block = tenants[tenant][_section(client)][client.name] if client else tenants[tenant]
            block["acls"] = binding_entries(bindings, with_principal=not client)

    def whole(self, files: Mapping[str, Entry]) -> tuple[Plan, Remainder]:
        """The plan once the rest has been added to the environment file."""
        plan = self._planner(files)
        remainder = Remainder(self._survey, Taken(plan), self._unused)
        return with_keys(plan, remainder.environment), remainder

    def with_quotas(self, tenants: Mapping[str, Entry]) -> tuple[dict[str, Entry], Plan, Remainder]:
        plain = self.files(tenants)
        plan, remainder = self.whole(plain)
        errors = _errors(plan)
        quotas = guess_quotas(tenants, self._found.owners, self._survey, self._found.taken)
        while quotas:
            trial, rest = self.whole(files := self.files(tenants, quotas))
            fitting = {name: guess for name, guess in quotas.items() if fits(trial.tenants[name], self._survey)}
            if fitting != quotas:
                quotas = fitting
            elif len(_errors(trial)) > len(errors):
                # Such as a total above the capacity. The environment's own `quotas` reserve nothing.
                break
            else:
                return files, trial, rest
        return plain, plan, remainder

    def waivers(self, tenants: Collection[str], plan: Plan, survey: Survey) -> dict[str, dict[str, str]]:
        """The waivers for what `check`, which sees no cluster, and `drift` would find, and did not before."""

        unwritable = {str(each) for each in survey.acls or () if binding_problem(each, survey.traits)}

        def found_in(plan: Plan) -> set[Finding]:
            offline = replace(plan, context=PlanContext(today=plan.context.today))
            warnings = (each for each in findings_of(offline) if each.severity == "warning")
            drift = judge_drift(DriftContext(plan, survey)).findings
            return {*warnings, *(x for x in drift if x.rule != "foreign-acl" or quoted_binding(x) in unwritable)}

        return waivers_for(sorted(found_in(plan) - found_in(self._before)), plan, tenants)


def propose(
    plan: Plan,
    survey: Survey,
    prefixes: Collection[str],
    planner: Planner,
    teams: Teams | None = None,
    with_members: Callable[[Plan], Survey] | None = None,
    activity: Activity | None = None,
) -> Proposal:
    """The files to import. `plan` is that of the catalog as it stands, and `prefixes` come from --prefix.

    `with_members` gives the survey again, with the members of the groups that `drift` would look at in that plan.
    """
    taken, stated = Taken(plan), teams or Teams()
    teams = stated.yet_to_import(taken)
    check_prefixes(prefixes, taken, teams)
    access, internal = free_access(survey, taken), internal_topics(survey)
    declared = {name for name, topic in survey.topics.items() if not topic_problem(name, topic, taken, internal)}
    streams = streams_applications(access.values(), survey.topics.keys() - internal)
    sorter = Sorter(declared, access, {each.topics for each in streams.values()}, taken, teams)
    namespaces = sorter.namespaces(prefixes)
    owners = PrincipalOwners(namespaces, access, teams)
    unused = unused_bindings(access.values(), survey, activity) if activity else set()
    if unused:
        # Only now, since an idle grant still tells whose a topic is.
        access = {name: PrincipalAccess(name, each.bindings - unused) for name, each in access.items()}
        streams = streams_applications(access.values(), survey.topics.keys() - internal)
    found = ClusterReading(survey, taken, access, namespaces, owners, declared, streams)
    proposer = _Proposer(found, planner, teams, unused)
    tenants, planned = proposer.roles()
    proposer.write_out(tenants, planned)
    files, planned, remainder = proposer.with_quotas(tenants)
    waivers = proposer.waivers(files, planned, with_members(planned) if with_members else survey)
    remainder.waive = waivers.pop("", {})
    for name, waive in waivers.items():
        files[name]["waive"] = waive
    notes = [*stated.passed_over(teams), *teams.unmatched(sorter.names, access.keys() - taken.principals)]
    return Proposal(files, remainder, sorted(notes))
