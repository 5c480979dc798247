"""Frames that come in chunks, written to one file."""
