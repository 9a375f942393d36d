"""From a saved painting to its result."""
