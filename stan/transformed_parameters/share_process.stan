real lengthscale = positive_jacobian(lengthscale_raw, lengthscale_start, lengthscale_start_sd);
// Covariances between the inducing periods and all periods.
matrix[M, T] kernel_values
    = compute_kernel_values(kernel, lengthscale, cycle, times, Inducing, jitter);
matrix[M, T] share_covariance = square(shares_sd) + square(share_drift) * kernel_values;

matrix[K, M] share_paths;
matrix[K, T] shares;
{
  matrix[M, M] factor = factorise_in_axes(share_covariance[:, Inducing], shares_axes);
  share_paths = process_paths_jacobian(
      shares_raw, factor, shares_basis, shares_precision, shares_information, 1);
  matrix[M, T] interpolation = compute_interpolation(share_covariance, Inducing);
  matrix[K, T] logits = share_paths * interpolation;
  shares = compute_column_softmax(logits);
}
matrix[T, K] log_shares;
for (t in 1:T) {
  log_shares[t] = log(shares[:, t])';
}
