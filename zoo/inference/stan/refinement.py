"""The settings of the short NUTS run that refines ADVI's draws."""

CHAINS = 2
WARMUP = 19  # with 20 or more, Stan would also adapt the metric
ITERATIONS = 200  # at least, in each chain
MAX_TREE_DEPTH = 6
MAX_SECONDS = 120  # of estimated time, for refinement to be the default
