"""`mizan calibrate`: testing judges against labelled cases."""
