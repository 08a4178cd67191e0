matrix[1, K] log_pi = log_simplex_rows_jacobian(
    pi_raw, rep_row_vector(alpha, K), pi_tail_compression, pi_start, pi_start_sd,
    pi_total_shape, pi_total_rate);
row_vector[K] pi = exp(log_pi[1]);
