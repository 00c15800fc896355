"""The `network` command: what traffic between zones costs, and whether a cluster lets it stay in its zone."""
