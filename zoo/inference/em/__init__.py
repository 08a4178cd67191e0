"""Variational EM over any composition of components."""
