"""Scoring a Fit against known truth or held-out words."""
