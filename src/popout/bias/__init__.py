"""What the user knows. Each bias is one change to the problem."""
