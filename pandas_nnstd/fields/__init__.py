"""Fitted columns. A field joins a way of reading to its codings, and handles missing and unseen values."""
