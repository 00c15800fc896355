"""Judges and applies catalogs as a deployment does, on a ledger and a cluster that are held in memory."""

import copy
import datetime
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import yaml

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.claims import records
from kafka_tenancy.claims.adoption import Adoption
from kafka_tenancy.claims.conflicts import conflicts
from kafka_tenancy.claims.neighbours import Neighbours
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.kinds.quota import quota_key, split_quota
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import FORMAT, Claimant, Record
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.objects import Kind, ObjectState, name_of, of_kind, pair, split_pair
from kafka_tenancy.model.quotas import Entity
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.rules import findings_of
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from support.still_cluster import StillCluster
from support.values import Acl, Snapshot, Topic

NOW = datetime.datetime(2027, 1, 28, tzinfo=datetime.UTC)
LOGIN = Connection(bootstrap_servers="127.0.0.1:9092", security_protocol="SASL_SSL", sasl_mechanism="SCRAM-SHA-512")


@dataclass
class Verdict:
    errors: list = field(default_factory=list)
    """Of `check`."""
    refusals: list = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    projected: ProjectedState | None = None

    @property
    def is_refused(self):
        return bool(self.errors or self.refusals)

    @property
    def text(self):
        return "\n".join([*map(str, self.errors), *(each.message for each in self.refusals), *self.notes])

    @property
    def impact(self):
        return Impact.of(self.projected, [], self.notes)


@dataclass
class PaperCluster:
    folder: Path
    ledger: dict = field(default_factory=dict)
    objects: dict = field(default_factory=dict)

    def fork(self):
        return PaperCluster(self.folder, copy.copy(self.ledger), copy.copy(self.objects))

    def up(self, files, project="infra", stack="dev"):
        """Nothing is applied if it is refused."""
        folder = self.folder / project
        for path in folder.glob("tenants/**/*.yaml"):
            path.unlink()
        for path, content in (files | {"Pulumi.yaml": {"name": project}}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(yaml.dump(content, Dumper=yaml.CSafeDumper))
        catalog, scope = load_catalog(folder), Scope.of_stack(stack)
        plan = Plan(catalog, catalog.environment(scope.environment), PlanContext(LOGIN, "admin"))
        if errors := [finding for finding in findings_of(plan) if finding.severity == "error"]:
            return Verdict(errors)
        return self.take(StackPlan(plan, scope).request(Claimant(owner=project, project=project, stack=stack)))

    def take(self, request):
        # As it comes out of Pulumi's state, with its keys in order.
        request = msgspec.json.decode(msgspec.json.encode(request, order="deterministic"), type=type(request))
        key = request.claimant.key
        record = self.ledger.get(key) or Record(format=FORMAT, claimant=request.claimant)
        others = [each for name, each in self.ledger.items() if name != key]
        neighbours = Neighbours(request, others)
        adoption = Adoption(record, neighbours, StillCluster(self.objects))
        if refusals := conflicts(record.held, neighbours) or adoption.refusals():
            return Verdict(refusals=refusals)
        verdict = Verdict(
            notes=adoption.adoption_notes(), projected=ProjectedState(record, request, others, self.objects)
        )
        settlement = Settlement(records.committed(record, request, "id", {}, NOW), others)
        written = self.objects | of_kind(request.wanted, *ON_CLUSTER)
        self.objects = {item: state for item, state in written.items() if item not in settlement.removals}
        self.ledger[key] = settlement.settled(StillCluster(self.objects).topic_names(), NOW)
        return verdict

    def make_by_hand(self, made: Snapshot):
        self.objects |= {f"topic {name}": ObjectState(partitions=1, replication_factor=1) for name in made.topics}
        for principal, *words, name, pattern, permission, host in made.acls:
            binding = Binding(principal, *map(str.lower, words), name, pattern.lower(), host, permission.lower())
            self.objects[f"acl {binding}"] = ObjectState()
        for parts, limits in made.quotas.items():
            for key, value in limits.items():
                self.objects[quota_key(Entity.from_parts(dict(parts)), key)] = ObjectState(value=str(value))
        for user, mechanisms in made.users.items():
            self.objects |= {pair(Kind.CREDENTIAL, user, each): ObjectState() for each in mechanisms}

    def snapshot(self):
        found = Snapshot()
        for item, state in of_kind(self.objects, Kind.TOPIC).items():
            found.topics[name_of(item)] = Topic(state.partitions, 1)
        for item, state in of_kind(self.objects, Kind.SETTING).items():
            topic, key = split_pair(item)
            if topic in found.topics:
                found.topics[topic].config[key] = state.value
        for b in bindings_in(self.objects):
            words = (b.operation.upper(), b.resource.upper(), b.name, b.pattern.upper(), b.permission.upper())
            found.acls.add(Acl(b.principal, *words, b.host))
        for item, state in of_kind(self.objects, Kind.QUOTA).items():
            entity, key = split_quota(item)
            found.quotas.setdefault(tuple(sorted(entity.parts.items())), {})[key] = float(state.value)
        for user, mechanism in map(split_pair, of_kind(self.objects, Kind.CREDENTIAL)):
            found.users.setdefault(user, set()).add(mechanism)
        return found
