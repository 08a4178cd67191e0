// Topic proportions theta, and their concentration alpha.
int<lower=0, upper=1> learn_alpha;  // otherwise alpha is alpha_start
real<lower=0> alpha_median, alpha_log_sd;  // of its log-normal prior
// The warm start: see transformed_parameters/proportions.stan.
row_vector<lower=0>[K] alpha_start;
real<lower=0> alpha_start_sd;
matrix[D, K] theta_start, theta_start_sd;
vector[D] theta_total_shape, theta_total_rate;
real theta_tail_compression;
