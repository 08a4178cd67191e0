// The class or cluster probabilities pi, and their concentration alpha.
real<lower=0> alpha;
// The warm start: see transformed_parameters/classes.stan.
matrix[1, K] pi_start, pi_start_sd;
vector[1] pi_total_shape, pi_total_rate;
real pi_tail_compression;
