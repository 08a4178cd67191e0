"""Priors on the documents' topic proportions."""
