// The transform of pam.stan. It adds only its log Jacobian, and densities for the redundant totals.
//
// The words determine theta[d] = sum_s supertheta[d, s] * branch[d, s], and say little about its
// terms, so the posterior of (supertheta, branch) is a thin curved ridge. To widen it, the raw
// parameters give base values of both. Their products are then tilted by one factor for each topic,
// which shrinks theta towards the warm start, and renormalised.
row_vector[K * S] hierarchy
    = positive_vector_jacobian(hierarchy_raw, hierarchy_start, hierarchy_start_sd);
matrix[D, S] log_supertheta;
matrix[D, K * S] log_branch;
matrix[D, K] theta;
{
  matrix[D, S] log_base_supertheta = log_simplex_rows_jacobian(
      supertheta_raw, rep_row_vector(alpha, S), supertheta_tail_compression, supertheta_start,
      supertheta_start_sd, supertheta_total_shape, supertheta_total_rate);

  // The base branches' weights are non-centred: their location, and the gamma density of their
  // totals, follow hierarchy.
  matrix[D, K * S] u
      = branch_start + branch_raw + rep_vector(1, D) * sqrt(hierarchy / branch_total_rate);
  matrix[D, K * S] log_weights = log_weights_jacobian(u, hierarchy, branch_tail_compression);
  matrix[D, K * S] weights = exp(log_weights);
  matrix[D, S] totals = weights * branch_blocks;
  matrix[D, S] log_totals = log(totals);
  matrix[L, S] total_shapes = branch_total_counts + rep_vector(1, L) * (hierarchy * branch_blocks);
  jacobian += sum(total_shapes[branch_total_level] .* (log_totals + log(branch_total_rate)))
              - branch_total_rate * sum(totals) - sum(lgamma(total_shapes)[branch_total_level]);

  matrix[D, S] log_scales = log_base_supertheta - log_totals;
  matrix[D, S] scales = exp(log_scales);
  matrix[D, K] base_theta = diag_pre_multiply(scales[:, 1], weights[:, 1:K]);
  for (s in 2:S) {
    base_theta += diag_pre_multiply(scales[:, s], weights[:, (s - 1) * K + 1:s * K]);
  }

  matrix[D, K] offset_theta = base_theta + theta_offset;
  matrix[D, K] log_tilt = diag_pre_multiply(theta_shrinkage, log(theta_start ./ offset_theta));
  matrix[D, K] tilt = exp(log_tilt);
  matrix[D, K] tilted_theta = base_theta .* tilt;
  vector[D] normalisers = tilted_theta * rep_vector(1, K);
  theta = diag_pre_multiply(inv(normalisers), tilted_theta);
  // The derivatives of log(tilted_theta) with respect to log(base_theta).
  matrix[D, K] slopes = 1 - diag_pre_multiply(theta_shrinkage, base_theta ./ offset_theta);
  jacobian += sum(log(slopes)) + sum(log((base_theta ./ slopes) * rep_vector(1, K)));

  vector[D] log_normalisers = log(normalisers);
  for (s in 1:S) {
    int first = (s - 1) * K + 1;
    int last = s * K;
    vector[D] log_tilted_totals = log(rows_dot_product(weights[:, first:last], tilt));
    log_branch[:, first:last]
        = log_weights[:, first:last] + log_tilt - log_tilted_totals * rep_row_vector(1, K);
    log_supertheta[:, s] = log_scales[:, s] + log_tilted_totals - log_normalisers;
  }
  jacobian += sum(log_branch) + sum(log_supertheta) - sum(log_base_supertheta);
}
matrix[D, S] supertheta = exp(log_supertheta);
