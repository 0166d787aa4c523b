"""Leaving calls to Vertex AI batch prediction, and collecting their replies in a later run."""
