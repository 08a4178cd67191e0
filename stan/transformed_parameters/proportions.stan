row_vector[K] alpha = positive_vector_jacobian(alpha_raw, alpha_start, alpha_start_sd);
matrix[D, K] log_theta = log_simplex_rows_jacobian(
    theta_raw, alpha, theta_tail_compression, theta_start, theta_start_sd,
    theta_total_shape, theta_total_rate);
matrix[D, K] theta = exp(log_theta);
