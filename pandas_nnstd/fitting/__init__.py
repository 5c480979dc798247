"""From a summary and the options to a layout: kinds, levels, codings and names."""
