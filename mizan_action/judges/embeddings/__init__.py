"""Models that turn a text into a vector, for the check `similar`."""
