"""`mizan eval` and its relatives, which judge one thing from the command line."""
