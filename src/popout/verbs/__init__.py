"""The three verbs, and their results."""
