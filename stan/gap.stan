// GaP, the gamma-Poisson factor model (Canny 2004). Generative model:
//
//   phi[k]      ~ Dirichlet(beta)             word distribution of topic k
//   x[d, k]     ~ gamma(alpha[k], rate[k])    expected token count of topic k in document d
//   count[d, v] ~ Poisson(x[d] . phi[:, v])   for every word, including zero counts
//
// theta[d] is x[d], normalised. With equal rates it is independent of the total, and GaP reduces to
// LDA. Departures: phi has a prior, and alpha, rate and beta, unless fixed, have log-normal
// hyperpriors; the paper uses point estimates.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/words.stanfunctions
  #include functions/gamma_poisson.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  int<lower=0, upper=1> learn_alpha, learn_rate;  // otherwise they are alpha_start and rate_start
  real<lower=0> alpha_median, alpha_log_sd, rate_median, rate_log_sd;  // of their log-normal priors
  // The warm start.
  row_vector<lower=0>[K] alpha_start, rate_start;
  real<lower=0> alpha_start_sd, rate_start_sd;
  matrix[D, K] x_start, x_start_sd;
  vector[D] x_row_totals;
  real x_tail_compression, x_row_offset, x_row_shrinkage;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_rate * K] rate_raw;
  row_vector[learn_beta] beta_raw;
  matrix[D, K] x_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan  // beta, phi and log_phi
  row_vector[K] alpha = positive_vector_jacobian(alpha_raw, alpha_start, alpha_start_sd);
  row_vector[K] rate = positive_vector_jacobian(rate_raw, rate_start, rate_start_sd);
  if (learn_rate) {  // rate_raw sets the mean alpha / rate, which is nearly independent of alpha
    rate = rate .* alpha ./ alpha_start;
    jacobian += sum(log(alpha));
  }
  // Given the topic counts, x[d, k] has the rate 1 + rate[k].
  matrix[D, K] log_x = log_positive_rows_jacobian(
      x_raw, -log(x_row_offset) - log1p(rate), alpha, x_tail_compression, x_start, x_start_sd,
      x_row_totals, x_row_offset, x_row_shrinkage);
  matrix[D, K] x = exp(log_x);
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  rate ~ lognormal(log(rate_median), rate_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_x ~ gamma_from_logs(alpha, rate);
  Freq ~ poisson_factors(x, phi, Word, First, Last, Cell);
}
generated quantities {
  matrix[D, K] theta;
  for (d in 1:D) {
    theta[d] = softmax(log_x[d]')';
  }
}
