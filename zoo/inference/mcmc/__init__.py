"""Collapsed Gibbs sampling."""
