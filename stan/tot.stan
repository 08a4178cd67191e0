// Topics over Time (Wang and McCallum 2006). Generative model:
//
//   words follow LDA; zbar[d] is the proportion of d's tokens assigned to each topic
//   a[k], b[k] ~ lognormal(shape_mean, shape_sd), or each Fourier coefficient is normal
//   z ~ categorical(zbar[d]), and d's timestamp in (0, 1) is drawn from topic z's density
//
// Each density is Beta(a, b), or the normalised exponential of a Fourier series. Topic assignments
// are marginalised exactly. Departures: the paper draws a timestamp per token, which counts a
// document's single timestamp repeatedly; the Fourier density is an extension; and the shape
// parameters and (unless fixed) alpha and beta have priors.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/assignments.stanfunctions
  #include functions/timestamps.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
  int<lower=0, upper=1> fourier;
  int<lower=1> J;  // sufficient statistics: log(t) and log(1 - t), or the Fourier basis
  matrix[D, J] TimeBasis;  // sufficient statistics at each document's timestamp
  int<lower=0> Q;
  matrix[Q, J] NodeBasis;  // sufficient statistics at the Q nodes of the midpoint rule on (0, 1)
  real shape_mean;  // the prior mean of log(a) and log(b), or of a Fourier coefficient
  real<lower=0> shape_sd;
  // The warm start of each column of shape: its location, and a Cholesky factor of its covariance.
  matrix[J, K] shape_start;
  array[K] matrix[J, J] shape_start_factor;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  matrix[J, K] shape_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
  row_vector[fourier ? 0 : K] a, b;
  matrix[fourier ? J : 0, K] coefficients;
  {
    matrix[J, K] unconstrained;
    for (k in 1:K) {
      unconstrained[:, k] = shape_start[:, k] + shape_start_factor[k] * shape_raw[:, k];
    }
    if (fourier) {
      coefficients = unconstrained;
    } else {
      a = exp(unconstrained[1]);
      b = exp(unconstrained[2]);
      jacobian += sum(unconstrained);
    }
  }
}
model {
  vector[N] word_probs = compute_pair_products(theta, phi, Word, First, Last, Cell);
  matrix[D, K] zbar = compute_expected_zbar(theta, phi, word_probs, Freq, Word, First, Last);

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ categorical_counts(word_probs);
  if (fourier) {
    to_vector(coefficients) ~ normal(shape_mean, shape_sd);
    TimeBasis ~ fourier_mixture(zbar, coefficients, NodeBasis);
  } else {
    a ~ lognormal(shape_mean, shape_sd);
    b ~ lognormal(shape_mean, shape_sd);
    TimeBasis ~ beta_mixture(zbar, a, b);
  }
}
generated quantities {
  matrix[J, K] shape = fourier ? coefficients : [log(a), log(b)];
}
