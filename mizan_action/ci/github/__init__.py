"""GitHub's API, its events and its runner."""
