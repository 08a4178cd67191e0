matrix[1, K * T] shares;  // one column block per period
{
  matrix[1, K * T] logits = walk_path_jacobian(
      shares_raw, rep_matrix(0, 1, K), share_step_sd, shares_precision, shares_information, 1);
  shares = period_softmax_jacobian(logits, T);
}
matrix[T, K] log_shares = log(stack_periods(shares, T));
