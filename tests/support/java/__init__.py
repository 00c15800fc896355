"""Java clients and broker plugins that the tests compile and run."""

from pathlib import Path

JAVA_SOURCES = Path(__file__).parent
