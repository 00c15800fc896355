"""A catalog folder as a Pulumi project: its owner id, its stacks, the Pulumi CLI and git."""
