"""`mizan ci`: from a GitHub event to a comment, a check and the history."""
