"""What every package needs and that knows nothing of evals: errors, limits, settings, git and text."""
