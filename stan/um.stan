// The mixture of unigrams (Nigam, McCallum, Thrun and Mitchell 2000). Generative model:
//
//   pi     ~ Dirichlet(alpha)   (K) mixture weights
//   phi[k] ~ Dirichlet(beta)    (K, V) topic-word probabilities
//   for each document, the latent z ~ categorical(pi), and every word ~ categorical(phi[z])
//
// Each document's z is marginalised. Departures: posteriors replace the paper's point estimates;
// and beta, unless fixed, has a log-normal hyperprior.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/mixture.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/classes.stan
}
parameters {
  row_vector[learn_beta] beta_raw;
  matrix[1, K] pi_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan   // beta, phi and log_phi
  #include transformed_parameters/classes.stan  // pi and log_pi
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  log_pi ~ symmetric_dirichlet_from_logs(alpha);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  Freq ~ unigram_mixture(log_pi, log_phi, Word, First, Last);
}
generated quantities {
  matrix[D, K] theta;  // posterior p(z = k | words)
  {
    matrix[K, D] log_likelihoods = compute_log_likelihoods(log_phi, Freq, Word, First, Last);
    for (d in 1:D) {
      theta[d] = softmax(log_pi[1]' + log_likelihoods[:, d])';
    }
  }
}
