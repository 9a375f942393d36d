"""Tables and networks in each format."""
