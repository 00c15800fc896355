"""What a dashboard's query must answer on a broker with a little traffic."""


def has_data(query, steps):
    """Kafka caps a network thread's idle share at 1, so such a broker may show a load of 0 throughout."""
    if "networkprocessoravgidlepercent" in query.lower():
        return any(0 <= value < 0.95 for value in steps.values())
    return any(value > 0 for value in steps.values())
