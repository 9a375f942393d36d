"""The figures that a scene shows, or that its hints mark out."""
