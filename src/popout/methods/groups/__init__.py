"""What every scene's groups share: cutters, hierarchies, and the moves that hints cause."""
