"""Variational methods for LDA and the mixture of unigrams, which also initialise the others."""
