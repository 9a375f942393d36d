"""The fitted numbers of the defaults, each beside its formula."""
