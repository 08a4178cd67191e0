"""Numba kernels and numerical routines that know nothing of models."""
