// LDA for badly scanned text: each token may be misread as any word at all.
//
//   LDA generates the words
//   noise ~ beta, with the mean `expected`
//   with probability `noise`, a token is replaced by a uniformly random word
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
  real<lower=0, upper=1> expected;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  real noise_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
  real noise = inv_logit(logit(expected) + 0.5 * noise_raw);
  jacobian += log(noise) + log1m(noise);  // the Jacobian of inv_logit
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  noise ~ beta_proportion(expected, 10);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ admixture(theta, (1 - noise) * phi + noise / V, Word, First, Last, Cell);
}
