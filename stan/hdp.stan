// The hierarchical Dirichlet process (Teh, Jordan, Beal and Blei 2006). Generative model:
//
//   weights  ~ Dirichlet(gamma / T)                 (T) corpus-level topic weights
//   phi[k]   ~ Dirichlet(beta)
//   theta[d] ~ Dirichlet(concentration * weights)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// Topic assignments are marginalised. Departures:
// - The top-level process is truncated to a Dirichlet distribution over T = max_topics topics.
// - The topics that the warm start leaves empty are pooled into a few spare ones, which leaves K.
//   Sums of Dirichlet cells are Dirichlet, so the approximation is that a pool has one row of phi.
// - min_alpha is added to each concentration of theta, so that log_theta keeps its precision.
// - beta, unless fixed, has a log-normal hyperprior.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  row_vector<lower=0>[K] base_measure;  // the fraction of the T topics that each of the K holds
  real<lower=0> min_share;  // of the tokens, from which a topic is occupied
  real<lower=0> min_alpha;
  int<lower=0, upper=1> learn_concentration, learn_gamma;  // otherwise each is its start
  real<lower=0> concentration_rate, gamma_rate;  // of their exponential priors
  // The warm start.
  real<lower=0> concentration_start, concentration_start_sd, gamma_start, gamma_start_sd;
  matrix[1, K] weights_start, weights_start_sd;
  vector[1] weights_total_shape, weights_total_rate;
  matrix[D, K] theta_start, theta_start_sd;
  vector[D] theta_total_shape, theta_total_rate;
  real weights_tail_compression, theta_tail_compression;
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/lengths.stan
}
parameters {
  row_vector[learn_concentration] concentration_raw;
  row_vector[learn_gamma] gamma_raw;
  row_vector[learn_beta] beta_raw;
  matrix[1, K] weights_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan  // beta, phi and log_phi
  real concentration
      = positive_jacobian(concentration_raw, concentration_start, concentration_start_sd);
  real gamma = positive_jacobian(gamma_raw, gamma_start, gamma_start_sd);
  row_vector[K] weights_alpha = rep_row_vector(gamma, K) .* base_measure;
  matrix[1, K] log_weights = log_simplex_rows_jacobian(
      weights_raw, weights_alpha, weights_tail_compression, weights_start, weights_start_sd,
      weights_total_shape, weights_total_rate);
  row_vector[K] weights = exp(log_weights[1]);
  row_vector[K] alpha = concentration * weights + min_alpha;
  matrix[D, K] log_theta = log_simplex_rows_jacobian(
      theta_raw, alpha, theta_tail_compression, theta_start, theta_start_sd,
      theta_total_shape, theta_total_rate);
  matrix[D, K] theta = exp(log_theta);
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  concentration ~ exponential(concentration_rate);
  gamma ~ exponential(gamma_rate);
  log_weights ~ dirichlet_from_logs(weights_alpha);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
generated quantities {
  int topic_count = 0;  // of the occupied topics
  for (k in 1:K) {
    topic_count += dot_product(Length, theta[:, k]) >= min_share * sum(Length);
  }
}
