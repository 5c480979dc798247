"""Tables in files, read and written a chunk at a time."""
