// The relational topic model (Chang and Blei 2009), with the logistic link. Generative model:
//
//   words follow LDA; zbar[d] is the proportion of d's tokens assigned to each topic
//   intercept  ~ normal(intercept_mean, intercept_sd)
//   eta[k]     ~ normal(eta_mean, eta_scale)
//   link[d, e] ~ Bernoulli(inv_logit(intercept + sum_k eta[k] zbar[d, k] zbar[e, k]))
//
// Departures: topic assignments are marginalised, and zbar is replaced by E[zbar | words]. The
// paper fits links only, with a regularisation penalty; here non-links are observed, either all or
// a random sample, which the offset -log(nonlink_sampling_rate) corrects exactly. The coefficients
// have priors, and alpha and beta, unless fixed, have log-normal hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/assignments.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
  int<lower=1> M;  // pairs of documents, each listed once
  array[M] int<lower=1, upper=D> Source, Target;
  array[M] int<lower=0, upper=1> Link;
  real<lower=0, upper=1> nonlink_sampling_rate;
  real intercept_mean, eta_mean;
  real<lower=0> intercept_sd, eta_scale;
  // The warm start of (intercept, eta): its location, and a Cholesky factor of its covariance.
  vector[K + 1] link_start;
  matrix[K + 1, K + 1] link_start_factor;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  vector[K + 1] link_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
  real intercept = link_start[1] + link_start_factor[1] * link_raw;
  vector[K] eta = link_start[2:] + link_start_factor[2:] * link_raw;
}
model {
  vector[N] word_probs = compute_pair_products(theta, phi, Word, First, Last, Cell);
  matrix[K, D] expected_zbar
      = compute_expected_zbar(theta, phi, word_probs, Freq, Word, First, Last)';

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ categorical_counts(word_probs);
  intercept ~ normal(intercept_mean, intercept_sd);
  eta ~ normal(eta_mean, eta_scale);
  Link ~ bernoulli_logit(intercept - log(nonlink_sampling_rate)
                         + eta' * (expected_zbar[:, Source] .* expected_zbar[:, Target]));
}
generated quantities {
  matrix[D, K] zbar;
  {
    vector[N] word_probs = compute_pair_products(theta, phi, Word, First, Last, Cell);
    zbar = compute_expected_zbar(theta, phi, word_probs, Freq, Word, First, Last);
  }
}
