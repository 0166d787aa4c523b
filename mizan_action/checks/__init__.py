"""Assertions: tests of one case's answer, which hold or fail the set. Start from `assertion.py`."""
