"""What the data says, as terms that are added to a problem and fitted to its last solution."""
