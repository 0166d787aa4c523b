"""Recorded traffic into cases: `mizan import traces`."""
