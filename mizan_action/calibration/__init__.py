"""`mizan calibrate`: the steps that test judges against labelled cases, their record, and its report."""
