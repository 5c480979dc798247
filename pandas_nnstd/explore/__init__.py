"""Ways to look at a layout and its data: drift, convergence, pictures and displays."""
