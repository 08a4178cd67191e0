// Multinomial naive Bayes (McCallum and Nigam 1998). Generative model:
//
//   pi     ~ Dirichlet(alpha)   (K) class probabilities
//   phi[k] ~ Dirichlet(beta)    (K, V) class-word probabilities
//   for each document, the observed z ~ categorical(pi), and every word ~ categorical(phi[z])
//
// Departures: posteriors replace the paper's Laplace-smoothed estimates; and beta, unless fixed,
// has a log-normal hyperprior.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions

  /** The likelihood of counts[r, c] categorical draws of outcome c, with probabilities p[r]. */
  real categorical_rows_from_logs_lpdf(data matrix counts, matrix log_p) {
    return sum(counts .* log_p);
  }
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/classes.stan
  array[D] int<lower=1, upper=K> Label;
}
transformed data {
  matrix[D, K] Membership = rep_matrix(0, D, K);
  matrix[K, V] ClassWordCounts = rep_matrix(0, K, V);
  for (d in 1:D) {
    Membership[d, Label[d]] = 1;
  }
  for (n in 1:N) {
    ClassWordCounts[Label[Doc[n]], Word[n]] += Freq[n];
  }
  matrix[1, K] ClassCounts = rep_matrix(1, 1, D) * Membership;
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
  ClassCounts ~ categorical_rows_from_logs(log_pi);
  ClassWordCounts ~ categorical_rows_from_logs(log_phi);
}
generated quantities {
  matrix[D, K] theta = Membership;
}
