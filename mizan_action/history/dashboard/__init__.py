"""Shows the history as a static site, and as tables in a terminal."""
