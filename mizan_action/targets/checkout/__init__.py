"""Where a side's programs run, and how the base's temporary checkout is made to run the base's code."""
