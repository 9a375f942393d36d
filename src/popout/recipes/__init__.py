"""Whatever takes several solves."""
