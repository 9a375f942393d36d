"""The groups among points."""
