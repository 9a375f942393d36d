"""What colour says of alpha."""
