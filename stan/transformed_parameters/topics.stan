real beta = positive_jacobian(beta_raw, beta_start, beta_start_sd);
matrix[K, V] log_phi = log_topic_rows_jacobian(
    phi_raw, rep_row_vector(beta, V), phi_tail_compression, phi_start, phi_start_sd,
    phi_total_shape, phi_total_rate, phi_column_totals, phi_column_offset, phi_column_shrinkage);
matrix[K, V] phi = exp(log_phi);
