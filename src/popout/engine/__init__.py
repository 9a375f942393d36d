"""Sparse eigenproblems and linear systems on graph Laplacians."""
