// K topics phi, and their concentration beta.
int<lower=1> K;
int<lower=0, upper=1> learn_beta;  // otherwise beta is beta_start
real<lower=0> beta_median, beta_log_sd;  // of its log-normal prior
// The warm start: see transformed_parameters/topics.stan.
real<lower=0> beta_start, beta_start_sd;
matrix[K, V] phi_start, phi_start_sd;
vector[K] phi_total_shape, phi_total_rate;
row_vector[V] phi_column_totals;
real phi_tail_compression, phi_column_offset, phi_column_shrinkage;
