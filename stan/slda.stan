// Supervised LDA (Blei and McAuliffe 2007). Generative model:
//
//   words follow LDA; zbar[d] is the proportion of d's tokens assigned to each topic
//   eta[k] ~ normal(eta_mean, eta_scale), and sigma ~ half-normal(sigma_scale)
//   y[d]   ~ normal(eta . zbar[d], sigma), or Bernoulli or Poisson with that linear predictor
//
// Topic assignments are marginalised. Given the words, eta . zbar has a closed-form mean and
// variance. Departures: its distribution is approximated by a Gaussian, which is least accurate
// for short documents; and eta, sigma and (unless fixed) alpha and beta have priors, where the
// paper uses point estimates.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/assignments.stanfunctions
  #include functions/response.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
  int<lower=1, upper=3> family;  // Gaussian, Bernoulli, Poisson
  int<lower=1, upper=D> M;  // documents that have both words and a response
  array[M] int<lower=1, upper=D> ResponseDoc;
  vector[M] y;
  real eta_mean;
  real<lower=0> eta_scale, sigma_scale;
  int<lower=0, upper=1> learn_sigma;  // only the Gaussian family uses sigma
  int<lower=1> Q;  // number of Gauss-Hermite quadrature nodes
  vector[Q] nodes, weights;
  // The warm start.
  row_vector[K] eta_start, eta_start_sd;
  real<lower=0> sigma_start, sigma_start_sd;
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/lengths.stan
  vector[M] ResponseLength = Length[ResponseDoc];
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  row_vector[K] eta_raw;
  row_vector[learn_sigma] sigma_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
  row_vector[K] eta = eta_start + eta_start_sd .* eta_raw;
  real sigma = positive_jacobian(sigma_raw, sigma_start, sigma_start_sd);
}
model {
  // For each token: p(word), then the mean and variance of its topic's eta.
  // Centring eta at eta_mean avoids catastrophic cancellation in the variance.
  matrix[D, K] theta_eta = diag_post_multiply(theta, eta - eta_mean);
  matrix[D, K] theta_eta_squared = diag_post_multiply(theta_eta, eta - eta_mean);
  vector[N] word_probs = compute_pair_products(theta, phi, Word, First, Last, Cell);
  vector[N] token_mean
      = compute_pair_products(theta_eta, phi, Word, First, Last, Cell) ./ word_probs;
  vector[N] token_variance
      = compute_pair_products(theta_eta_squared, phi, Word, First, Last, Cell) ./ word_probs
        - square(token_mean);
  // The mean and variance of eta . zbar.
  vector[M] predictor_mean
      = eta_mean + sum_by_document(token_mean, Freq, First, Last)[ResponseDoc] ./ ResponseLength;
  vector[M] predictor_variance = 1e-10 * square(eta_scale)
      + sum_by_document(token_variance, Freq, First, Last)[ResponseDoc] ./ square(ResponseLength);

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ categorical_counts(word_probs);
  eta ~ normal(eta_mean, eta_scale);
  if (family == 1) {
    sigma ~ normal(0, sigma_scale);
    y ~ normal(predictor_mean, sqrt(square(sigma) + predictor_variance));
  } else {
    y ~ latent_normal_glm(family == 3, predictor_mean, predictor_variance, nodes, weights);
  }
}
