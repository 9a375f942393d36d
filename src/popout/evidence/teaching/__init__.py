"""What a taught model says of an image."""
