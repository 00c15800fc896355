"""Which stack owns each object on a cluster, and the protocol by which stacks take and give up objects.

docs/architecture.md has a glossary. A spec flattens to a map from keys to states, and wanted, held and live are three
such maps. Some objects are names that only the ledger knows, such as a prefix.

Read `protocol.py` first. `run.py` takes Pulumi's calls through its steps, and the rest serves one step each:

- Judging, in `verdict.py`, sets a request (`specs`, `standing`) against other claims (`neighbours`, `conflicts`,
  `capacity`), existing names (`adoption`, `ownership`, `live_owners`) and `passwords`, `consent`, `lockout` and
  `unsupported`. `holdback` sets the refused tenants aside.
- Recording is `records`, with `reservations` and `history` for bills.
- Writing is `writing` and `batches`. Removing is `dropping` and `settlement`.
- Beside the protocol, `overrides` and `fence` serve `throttle` and `suspend`. `holders` and `tables` list claims.

Connectors and delivered secrets have no Pulumi resource. A worker or a store may be down for any length of time, and a
failed resource would keep Pulumi from deleting the claim's old copy, and so from revoking anything. The claim is
replaced while a worker that answers differs, or a secret is due. A connector's state is its address and a digest, and
its config travels only with the run's request. A `ConnectWorkerClientId` that is used alone deletes its connectors when
it is deleted, since another claim may remove the workers' ACLs before its own claim settles.
"""
