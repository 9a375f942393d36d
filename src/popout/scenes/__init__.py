"""Elements, their features and their affinities."""
