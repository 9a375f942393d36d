"""Resolution as a change to the problem: each level carries the hints down and a solution back."""
