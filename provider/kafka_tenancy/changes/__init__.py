"""Compares desired, held and live objects for `preview` and `drift`, and says whom a change affects."""
