"""`mizan ci`: reads a GitHub event, runs what it asks for, and publishes a comment, a check and the drift issue."""
