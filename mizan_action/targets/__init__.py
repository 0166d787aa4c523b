"""Producing the answers that a set does not store: from a command, a URL or a model."""
