"""Arrays to marginals: the factor graph and collective classification."""
