row_vector[learn_lengthscale] lengthscale_raw;
matrix[1, W] background_raw;
matrix[K * W, M] phi_raw;
matrix[K, M] shares_raw;
