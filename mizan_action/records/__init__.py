"""What a run writes down: its record and its judgements. Data alone."""
