"""Arrays to findings: correlations, contagion and evaluation."""
