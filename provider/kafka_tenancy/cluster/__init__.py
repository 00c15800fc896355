"""Batched reads and writes of a live cluster, and its ledger.

A `Session` is the connection. `topics`, `configs`, `acls`, `quotas`, `users` and `groups` have the calls for one Kafka
noun each, `kind_calls` and `objects` put them behind the kinds, and `live` gives them to the claim protocol.
`survey`, `topology`, `use`, `inspection` and `permissions` only read, for the commands.

Every write is safe to repeat, and is retried for 90 seconds if it fails for a reason that may pass.
"""
