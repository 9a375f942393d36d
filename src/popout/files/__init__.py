"""Files to scenes and hints, and results to files."""
