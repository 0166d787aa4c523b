"""Reads case files of every format into cases that know their file and line."""
