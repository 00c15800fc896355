"""The Pulumi resources, their lifecycle, and their composition into a stack.

Two processes load this package. The program declares resources, starting from `stack.py` or from `claimed.py`, the
base of the five. The provider runs `connected.py` and the three `*lifecycle*.py`, which call `deployment/`.
"""
