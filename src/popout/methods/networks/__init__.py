"""The communities of a network."""
