"""Tables, findings, CSV, JSON and YAML as every feature writes them."""
