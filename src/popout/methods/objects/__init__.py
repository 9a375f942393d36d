"""From what stands out in a patch to its objects."""
