"""Producing the answers that a set does not store: one module for each kind of target, listed in kinds.py."""
