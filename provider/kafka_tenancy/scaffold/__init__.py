"""The files that `init`, `tenant add` and `unit add` write."""
