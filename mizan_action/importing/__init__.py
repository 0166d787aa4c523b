"""Bringing in what was written for other tools."""
