"""Finding, compiling and running Stan programs."""
