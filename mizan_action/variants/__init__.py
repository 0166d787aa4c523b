"""`mizan compare`: which of a set's variants answers best, and whether the difference is real."""
