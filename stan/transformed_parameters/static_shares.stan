real spread = positive_jacobian(spread_raw, spread_start, spread_start_sd);
matrix[1, K] shares = logit_rows_jacobian(
    shares_raw, rep_matrix(0, 1, K), shares_sd, shares_precision, shares_information,
    shares_warp_centre, shares_warp_slope, shares_warp_scale,
    shares_shift_mean, shares_shift_precision);
matrix[1, K] log_shares = log(shares);
