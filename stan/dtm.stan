// The dynamic topic model (Blei and Lafferty 2006). Generative model, in which each distribution
// denotes its logits (it is their softmax) and increments are centred:
//
//   background ~ normal(0, background_sd)              baseline word frequencies
//   phi[1, k]  ~ normal(background, contrast)          topics in the first period
//   phi[t, k]  ~ normal(phi[t - 1, k], drift)          random walk of the topics
//   shares[1]  ~ normal(0, shares_sd)
//   shares[t]  ~ normal(shares[t - 1], share_drift)    random walk of topic prevalence
//   theta[d]   ~ normal(shares[Period[d]], spread)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[Period[d], z])
//
// Topic assignments are marginalised. Departures: the first period has the proper prior above; an
// increment's variance is proportional to elapsed time; the random walk of prevalence is inferred
// as well as that of the topics; and standard deviations, unless fixed, have log-normal
// hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/random_walk.stanfunctions
  #include functions/word_totals.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/periods.stan
  #include data/background.stan
  #include data/walk.stan
  matrix[K, V] phi_precision, phi_information;  // the warm start
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/lengths.stan
}
parameters {
  #include parameters/scales.stan
  matrix[1, W] background_raw;
  matrix[K, V] phi_raw;
  matrix[1, K * T] shares_raw;
  matrix[D, K] theta_raw;
}
transformed parameters {
  #include transformed_parameters/scales.stan              // the standard deviations
  // Of the first period, and then of each increment.
  vector[T] topic_step_sd = append_row(contrast, drift * sqrt(elapsed));
  vector[T] share_step_sd = append_row(shares_sd, share_drift * sqrt(elapsed));
  #include transformed_parameters/share_walk.stan          // shares and log_shares
  #include transformed_parameters/period_proportions.stan  // theta
  #include transformed_parameters/background.stan
  #include transformed_parameters/topic_walk.stan          // phi
}
model {
  contrast ~ lognormal(log(contrast_median), contrast_log_sd);
  drift ~ lognormal(log(drift_median), drift_log_sd);
  share_drift ~ lognormal(log(share_drift_median), share_drift_log_sd);
  spread ~ lognormal(log(spread_median), spread_log_sd);
  background ~ logistic_normal(rep_matrix(0, 1, W), background_sd);
  phi ~ logistic_normal_walk(log(rep_matrix(1, K, 1) * background), topic_step_sd);
  shares ~ logistic_normal_walk(rep_matrix(0, 1, K), share_step_sd);
  theta ~ logistic_normal(log_shares[Period], spread);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
