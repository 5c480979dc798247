"""Sources other than delimited text."""
