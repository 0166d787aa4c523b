"""The report of a calibration, for a terminal and as an HTML page."""
