matrix[K, V] phi;  // one (K, W) column block per period
{
  matrix[K, W] initial_mean = log(rep_matrix(1, K, 1) * background);
  matrix[K, V] logits
      = walk_path_jacobian(phi_raw, initial_mean, topic_step_sd, phi_precision, phi_information, 1);
  matrix[K, W] logit_sums = logits[:, 1:W];
  for (t in 2:T) {
    logit_sums = logit_sums + logits[:, (t - 1) * W + 1:t * W];
  }
  matrix[K, W] mean_logits = logit_sums / T;
  vector[K] topic_sizes = (Length' * theta)';
  row_vector[W] shift = word_shift_jacobian(mean_logits, topic_sizes, word_totals, word_shrinkage);
  row_vector[V] period_shifts = to_vector(shift' * rep_row_vector(1, T))';
  matrix[K, V] shifted_logits = logits + rep_vector(1, K) * period_shifts;
  phi = period_softmax_jacobian(shifted_logits, T);
}
