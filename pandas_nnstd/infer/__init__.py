"""What a column is: facts that merge, and one ordered table of rules over them."""
