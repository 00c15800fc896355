"""What tenants use and what that costs: bills, chargeback, metrics, traffic between zones, tuning and the report."""
