// Topic k's logits are log_background + its row block of phi_paths * phi_interpolation.
vector[W] log_background = log(to_vector(background));
matrix[M, T] phi_covariance = square(contrast) + square(drift) * kernel_values;
matrix[M, T] phi_interpolation = compute_interpolation(phi_covariance, Inducing);
matrix[K * W, M] phi_paths;
{
  matrix[M, M] factor = factorise_in_axes(phi_covariance[:, Inducing], phi_axes);
  vector[K] topic_sizes = (Length' * theta)';
  phi_paths = topic_paths_jacobian(
      phi_raw, log_background, factor, phi_basis, phi_precision, phi_information,
      phi_constant_coordinates, topic_sizes, word_totals, word_shrinkage);
}
