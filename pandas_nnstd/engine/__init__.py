"""Applies a layout: to a frame, to one row, and backwards."""
