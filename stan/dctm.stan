// The dynamic correlated topic model (Tomasi et al. 2020). Topics and prevalence (`shares`) follow
// Gaussian processes, as in gdtm.stan, and the covariance a generalised Wishart process:
//
//   U[i, j]          ~ GP(0, root_sd^2 * (1 + kernel))      U[t] is (K, wishart_df)
//   covariance[t]    = spread^2 * U[t] * U[t]' / wishart_df, centred
//   logits(theta[d]) ~ multi_normal(logits(shares[t]), covariance[t]), where t = Period[d]
//
// logits(p) is a vector whose softmax is p. Topic assignments are marginalised.
// Departures: those of gdtm.stan; the paper's scale matrix is restricted to spread * I, and the
// constant term of U's kernel models persistent correlations; all processes share one length
// scale; and the covariance is centred, because only contrasts are identified.
functions {
  #include functions/positive.stanfunctions
  #include functions/matrices.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/correlated.stanfunctions
  #include functions/word_totals.stanfunctions
  #include functions/process.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/periods.stan
  #include data/background.stan
  #include data/process.stan
  int<lower=K - 1> wishart_df;  // columns of U
  real<lower=0> root_sd;  // of U's constant part, and of its time-varying part
  // Period t has the documents DocumentsByPeriod[PeriodOffset[t] + 1:PeriodOffset[t + 1]].
  array[D] int<lower=1, upper=D> DocumentsByPeriod;
  array[T + 1] int<lower=0, upper=D> PeriodOffset;
  // The warm start. That of theta has its rows in the order of DocumentsByPeriod.
  matrix[M, M] root_axes, root_basis;
  matrix[K * wishart_df, M] root_precision, root_information;
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/lengths.stan
  array[D] int sorted_row = sort_indices_asc(DocumentsByPeriod);
  matrix[K, K] centring = identity_matrix(K) - 1.0 / K;
}
parameters {
  #include parameters/scales.stan
  #include parameters/process.stan
  matrix[K * wishart_df, M] root_raw;
  matrix[D, K] theta_raw;
}
transformed parameters {
  #include transformed_parameters/scales.stan         // the standard deviations
  #include transformed_parameters/share_process.stan  // share_paths, shares and log_shares

  matrix[M, T] root_covariance = square(root_sd) * (1 + kernel_values);
  matrix[K * wishart_df, M] root_paths;  // the elements of U
  matrix[K, K * T] covariance;  // one column block per period
  matrix[D, K] theta;
  {
    matrix[M, M] factor = factorise_in_axes(root_covariance[:, Inducing], root_axes);
    root_paths
        = process_paths_jacobian(root_raw, factor, root_basis, root_precision, root_information, 0);
    matrix[M, T] interpolation = compute_interpolation(root_covariance, Inducing);
    matrix[K * wishart_df, T] roots = spread / sqrt(wishart_df) * (root_paths * interpolation);
    for (t in 1:T) {
      matrix[K, wishart_df] root = to_matrix(roots[:, t], K, wishart_df);
      covariance[:, (t - 1) * K + 1:t * K] = tcrossprod(centring * root);
    }
    matrix[D, K] sorted_theta = correlated_logit_rows_jacobian(
        theta_raw, log_shares, covariance, PeriodOffset, theta_precision, theta_information,
        theta_warp_centre, theta_warp_slope, theta_warp_scale,
        theta_shift_mean, theta_shift_precision);
    theta = sorted_theta[sorted_row];
  }

  #include transformed_parameters/background.stan
  #include transformed_parameters/topic_process.stan  // phi_paths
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
  root_paths ~ gaussian_process(root_covariance[:, Inducing]);
  for (t in 1:T) {
    if (PeriodOffset[t + 1] > PeriodOffset[t]) {
      theta[DocumentsByPeriod[PeriodOffset[t] + 1:PeriodOffset[t + 1]]]
          ~ multi_logistic_normal(log_shares[t], covariance[:, (t - 1) * K + 1:t * K]);
    }
  }
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
