"""The gallery of the two papers' experiments."""
