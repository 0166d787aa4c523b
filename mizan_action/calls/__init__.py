"""Calling judges and models: the cache, the budget and the pace."""
