"""What a fit needs to know of a column. Summaries of any two pieces merge into the summary of both."""
