"""Who in a social network feels what, when, and whether it spreads."""
