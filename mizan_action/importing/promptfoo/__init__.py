"""`mizan import promptfoo`. Start reading at convert.py."""
