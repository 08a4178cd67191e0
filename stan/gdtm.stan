// The generalised dynamic topic model (Jähnichen et al. 2018). Generative model, in which each
// distribution denotes its logits (it is their softmax) and GP is a Gaussian process over time:
//
//   background ~ normal(0, background_sd)
//   phi[k]     ~ GP(background, contrast^2 + drift^2 * kernel)   independently for each word
//   shares     ~ GP(0, shares_sd^2 + share_drift^2 * kernel)     prevalence of each topic
//   theta[d]   ~ normal(shares[Period[d]], spread)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[Period[d], z])
//
// phi_paths and share_paths are the processes' deviations from their means, at the inducing
// periods. Topic assignments are marginalised. With the Wiener kernel and an inducing point at
// every period, this equals dtm.stan.
// Departures: theta is logistic-normal as in DTM, where the paper's is Dirichlet; the background
// is added; between inducing points a process equals its conditional mean, with no residual
// variance; and standard deviations and the length scale, unless fixed, have log-normal
// hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/matrices.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/word_totals.stanfunctions
  #include functions/process.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/periods.stan
  #include data/background.stan
  #include data/process.stan
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/lengths.stan
}
parameters {
  #include parameters/scales.stan
  #include parameters/process.stan
  matrix[D, K] theta_raw;
}
transformed parameters {
  #include transformed_parameters/scales.stan              // the standard deviations
  #include transformed_parameters/share_process.stan       // share_paths, shares and log_shares
  #include transformed_parameters/period_proportions.stan  // theta
  #include transformed_parameters/background.stan
  #include transformed_parameters/topic_process.stan       // phi_paths
}
model {
  // Local, because it is too large to save per draw. Python recomputes it from its factors.
  matrix[K, V] phi = compute_process_topics(log_background, phi_paths, phi_interpolation);

  contrast ~ lognormal(log(contrast_median), contrast_log_sd);
  drift ~ lognormal(log(drift_median), drift_log_sd);
  share_drift ~ lognormal(log(share_drift_median), share_drift_log_sd);
  spread ~ lognormal(log(spread_median), spread_log_sd);
  lengthscale ~ lognormal(log(lengthscale_median), lengthscale_log_sd);
  background ~ logistic_normal(rep_matrix(0, 1, W), background_sd);
  phi_paths ~ gaussian_process(phi_covariance[:, Inducing]);
  share_paths ~ gaussian_process(share_covariance[:, Inducing]);
  theta ~ logistic_normal(log_shares[Period], spread);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
