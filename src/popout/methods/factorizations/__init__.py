"""Perona and Freeman's factorization, and its variants."""
