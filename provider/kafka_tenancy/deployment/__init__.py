"""One run on a real cluster: the claim protocol on Kafka, joined with Connect workers and secret stores.

`run.py` has the `Deployment` that the provider and the stateless preview call. It says when each other part acts.
"""
