"""Attributes a broker's quota metric to a tenant, by the user and the client id in its labels."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property

from kafka_tenancy.costs.metrics.names import MetricClient
from kafka_tenancy.costs.other_repos import quotas_of_other_repos
from kafka_tenancy.costs.usage import Guess
from kafka_tenancy.model.quotas import ANY_OTHER, Entity, candidates
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import own_entities, tenant_quota

_NEARLY = 0.85


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "


class ClientOwners:
    """The tenants behind each quota entity, in this catalog and in the ledger."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._holders: dict[Entity, list[str]] = defaultdict(list)
        self._amounts: dict[tuple[Entity, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self.tenants = list(plan.tenants)
        environment = plan.environment
        for name, tenant in plan.tenants.items():
            if tenant_quota(tenant.file, environment):
                for entity in own_entities(tenant.file, tenant.clients, environment):
                    self._holders[entity].append(name)
                for share in tenant.shares:
                    self._amounts[share.entity, share.key][name] += float(share.amount)
        elsewhere = {entity: state.tenant for (entity, _), state in quotas_of_other_repos(plan).items()}
        for entity, name in elsewhere.items():
            self._holders.setdefault(entity, [name])
        self.tenants += sorted(set(elsewhere.values()))
        # An exception is a client of the slow lane with more room for a while.
        excepted = {
            environment.place("slow_lane", "exceptions", index)
            for index in range(len(environment.slow_lane.exceptions))
        }
        self._platform = {
            quota.entity
            for quota in plan.platform_quotas
            if not quota.entity.is_default and quota.place not in excepted
        }

    def entity(self, client: MetricClient) -> Entity | None:
        """The tenant's or the platform's entity that the meter belongs to. None in the slow lane."""
        found = candidates(client.user or ANY_OTHER, client.client_id)
        return next((each for each in found if each in self._holders or each in self._platform), None)

    def parts(self, entity: Entity, key: str) -> dict[str, float]:
        """Each tenant's share of a bucket. Empty for the platform's."""
        amounts = self._amounts.get((entity, key)) or dict.fromkeys(self._holders.get(entity, ()), 1.0)
        return {name: amount / sum(amounts.values()) for name, amount in amounts.items()}

    def targets(self, client: MetricClient) -> list[str]:
        """The applications and Connect clusters whose settings lead to a meter, or else the tenants that hold it."""
        if not (entity := self.entity(client)):
            return []
        holders = self._holders.get(entity, [])
        clients = [each for name in holders if name in self._plan.tenants for each in self._plan.tenants[name].clients]
        found = [c for c in clients if self.entity(MetricClient(c.settings.user, c.settings.client_id)) == entity]
        return sorted(map(str, found or holders))

    def named_by(self, label: str) -> list[str]:
        """The tenants that have a quota on a `user`, or on a `client_id`."""
        return sorted({name for entity, names in self._holders.items() if getattr(entity, label) for name in names})

    def is_reserved(self, entity: Entity, key: str) -> bool:
        """Whether the bucket's limit comes from a quota in this catalog."""
        return (entity, key) in self._amounts

    @property
    def pooled(self) -> dict[str, list[str]]:
        others: dict[str, set[str]] = defaultdict(set)
        for names in self._holders.values():
            for name in names:
                others[name].update(set(names) - {name})
        return {name: sorted(names) for name, names in others.items() if names}

    @cached_property
    def _known(self) -> Mapping[str, Mapping[str, set[str]]]:
        known: dict[str, dict[str, set[str]]] = {kind: defaultdict(set) for kind in ("user", "id", "name")}
        for name, tenant in self._plan.tenants.items():
            file, clients = tenant.file, [tenant_client.settings for tenant_client in tenant.clients]
            ids = [file.client_id or file.cost_center, *(client.client_id for client in clients)]
            names = [name, file.prefix, file.cost_center, *ids, *(client.group for client in clients)]
            for kind, texts in (("user", [each.user for each in clients]), ("id", ids), ("name", map(_words, names))):
                for text in texts:
                    known[kind][text].add(name)
        # An application's own name tells only if no other tenant has one like it.
        tenant_clients = [
            (_words(each.name), name) for name, tenant in self._plan.tenants.items() for each in tenant.clients
        ]
        counts = Counter(words for words, _ in tenant_clients)
        known["application"] = {words: {name} for words, name in tenant_clients if counts[words] == 1}
        return known

    def guess(self, client: MetricClient) -> Guess | None:
        """The best guess at which tenant a slow-lane client belongs to."""
        known = self._known
        if tenants := known["user"].get(client.user):
            return Guess(sorted(tenants), "logs in as its user")
        if tenants := known["id"].get(client.client_id):
            return Guess(sorted(tenants), "sends its client id")
        texts = [_words(text) for text in client if text]
        for kind in ("name", "application"):
            if inside := [words for words in known[kind] if words.strip() and any(words in text for text in texts)]:
                longest = max(inside, key=len)
                return Guess(sorted(known[kind][longest]), f"is named after '{longest.strip().replace(' ', '-')}'")
        ids = {text.lower(): text for text in known["id"]}
        for near in difflib.get_close_matches(client.client_id.lower(), ids, 1, _NEARLY):
            return Guess(sorted(known["id"][ids[near]]), f"has a client id like '{ids[near]}'")
        return None
