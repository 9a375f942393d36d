"""A local page for painting hints. It holds no mathematics."""
