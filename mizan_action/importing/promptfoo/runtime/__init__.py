"""What an import copies beside the set, to call the code that was written for promptfoo."""
