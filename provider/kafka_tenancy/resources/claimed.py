"""What the five resources share in a Pulumi program."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import msgspec
import pulumi
from pulumi import Output
from pulumi.dynamic import Resource

from kafka_tenancy.claims.consent import consent_of_this_run
from kafka_tenancy.claims.specs import Spec, TenantSpec
from kafka_tenancy.model.claims import FORMAT, ClaimRequest
from kafka_tenancy.resources.arguments import parsed
from kafka_tenancy.resources.claim import Claim
from kafka_tenancy.resources.cluster import Cluster
from kafka_tenancy.resources.lifecycles import CLAIM_KEY, SUPPLIED, Lifecycle


def catalog_inputs(spec: Spec, supplied: Mapping[str, str]) -> dict[str, Any]:
    """A catalog's resource has its spec as its inputs, and a tenant its own of the supplied passwords too."""
    inputs: dict[str, Any] = msgspec.to_builtins(spec)
    if isinstance(spec, TenantSpec):
        passwords = {user: supplied[user] for user in spec.credentials if user in supplied}
        inputs[SUPPLIED] = Output.secret(passwords) if passwords else None
    return inputs


class ClaimedResource(Resource):
    """A set of Kafka objects under a claim."""

    _lifecycle: ClassVar[type[Lifecycle[Any]]]
    _secret_outputs: ClassVar[tuple[str, ...]] = ()

    cluster_id: Output[str]
    """The id of the cluster that it is on."""

    @classmethod
    def under(cls, claim: Claim, resource_name: str, inputs: dict[str, Any], opts: pulumi.ResourceOptions) -> Self:
        """One of the many resources of a catalog stack, which share a claim."""
        resource = cls.__new__(cls)
        resource._register(claim, resource_name, inputs, opts)
        return resource

    def _completed(self, request: ClaimRequest, arguments: Mapping[str, Any]) -> ClaimRequest:
        """The request of a resource that is used alone, with whatever it claims beside its spec's objects."""
        return request

    def _alone(
        self,
        resource_name: str,
        cluster: Cluster,
        parse: Callable[[Mapping[str, Any]], Spec],
        arguments: dict[str, Any],
        adopt: bool,
        opts: pulumi.ResourceOptions | None,
        **inputs: object,
    ) -> Output[Any]:
        """Register with a claim of its own, so that its arguments may be outputs of others. Returns its spec."""
        kind = self._lifecycle.__name__
        claimant = cluster.claimant(f"{kind}:{resource_name}")

        def declare(values: Mapping[str, Any]) -> tuple[Spec, ClaimRequest]:
            spec = parse(values)
            wanted = spec.states()
            request = ClaimRequest(
                format=FORMAT,
                claimant=claimant,
                wanted=wanted,
                adopt=frozenset(wanted if adopt else ()),
                retain_on_delete=bool(opts and opts.retain_on_delete),
                consent=frozenset(consent_of_this_run()),
            )
            cluster.declarations.add(request)
            return spec, self._completed(request, values)

        declared = parsed(f"{kind} '{resource_name}'", declare, arguments)
        claim = Claim(f"{kind}:{resource_name}", cluster, claimant.key, declared.apply(lambda both: both[1]), opts)
        spec = declared.apply(lambda both: both[0])
        fields = spec.apply(msgspec.to_builtins)
        props = {name: fields[name] for name in self._lifecycle.spec_type.__struct_fields__}
        self._register(claim, resource_name, props | inputs, opts)
        return spec

    def _register(
        self, claim: Claim, resource_name: str, inputs: dict[str, Any], opts: pulumi.ResourceOptions | None
    ) -> None:
        own = pulumi.ResourceOptions(
            provider=claim.cluster, depends_on=[claim], additional_secret_outputs=list(self._secret_outputs)
        )
        props = inputs | {CLAIM_KEY: claim.key} | dict.fromkeys(("cluster_id", *self._secret_outputs))
        Resource.__init__(self, self._lifecycle(), resource_name, props, pulumi.ResourceOptions.merge(opts, own))
