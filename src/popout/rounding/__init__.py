"""From a solution to labels: thresholds, rotation, hard hints and numbering."""
