"""Reads the brokers' metrics from Prometheus, and turns them into each tenant's `Usage`."""
