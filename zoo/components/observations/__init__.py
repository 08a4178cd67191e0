"""Likelihoods of the documents' metadata, given their topic assignments."""
