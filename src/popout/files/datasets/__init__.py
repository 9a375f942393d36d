"""Results as data sets for training and for other annotation tools."""
