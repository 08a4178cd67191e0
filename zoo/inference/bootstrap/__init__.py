"""The method `bootstrap`: fits of random half-samples around a consensus fit."""
