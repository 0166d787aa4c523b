"""The history as a static site, and as tables."""
