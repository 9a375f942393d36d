"""One criterion a file. Each takes a problem, or a matrix, and solves it once."""
