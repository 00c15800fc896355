"""What a preview says of the overrides that bear on its stack."""

import datetime
from collections.abc import Iterator

from kafka_tenancy.claims.overrides import Overrides, displaces, unbound_principals
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.objects import Kind, object_key, of_kind
from kafka_tenancy.model.phrases import some, visible


def override_notes(current: Overrides, record: Record, request: ClaimRequest, now: datetime.datetime) -> Iterator[str]:
    """An override on a client of no tenant is noted in every stack."""
    both = record.held | request.wanted if current.entries else {}
    for override in current.in_force:
        items = [item for item in of_kind(both, Kind.QUOTA, Kind.ACL) if displaces(override, item)]
        if items or not override.tenant or object_key(Kind.TENANT, override.tenant) in both:
            waiting = sorted(item for item in items if record.held.get(item) != request.wanted.get(item))
            effect = f"The change of {some(waiting)} waits for `resume`." if waiting else "An apply leaves it in force."
            yield f"Override: {override.text(now)} {visible(effect)}"
        if unbound := unbound_principals(override, request.wanted):
            yield visible(f"warning: `{override.key}` does not bind {some(unbound)}. Run it again after the merge.")
    yield from dict.fromkeys(f"warning: {text}" for text in current.retired_among(request.wanted).values())
