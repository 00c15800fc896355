"""Times this product against Jikkou and the Terraform provider, and against itself at ten times the size.

- A tenant has 10 topics of one partition, 2 applications with their credentials, quotas and ACLs, and one grant to a
  neighbour, under `identity: user`.
- Each contender gets a fresh broker. The run fails unless all clusters are equal, after the first apply and the change.
- Our steps run the workflows' scripts for all stacks, and are timed until those end: `kafka-tenancy up` without
  checkpoints, or `preview --stateless`.
- A first apply and a change of every quota are run once on a broker. Any other step is the median of three runs, or
  one run if it takes over 20 seconds. `compare` reports the median of its rounds, and each round's own ratios.
- Brokers' data is deleted only at the end. Without a journal, ext4 is slow to create files for up to six minutes after
  many were deleted, which adds seconds to a first apply. So start a run on a disk that has been quiet.
- The Admin floor writes the same objects in two requests of each kind, and ends when the controller has answered. The
  Pulumi floor has the same resources and inputs, and no stack outputs. It is a `pulumi up` of an ordinary program, so
  it includes the start of Python and the SDK's resource objects, both of which a plain catalog program saves.
- Without `--parallelism`, OpenTofu is tried at 10, 50 and 200. At 200 it can fail when an ACL does not show in time.
- For the figures in docs/performance.md, Jikkou was built without its Iceberg provider and API server, and with other
  releases of Micronaut and the AWS SDK.
"""
