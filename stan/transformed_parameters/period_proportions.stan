matrix[D, K] theta = logit_rows_jacobian(
    theta_raw, log_shares[Period], spread, theta_precision, theta_information,
    theta_warp_centre, theta_warp_slope, theta_warp_scale,
    theta_shift_mean, theta_shift_precision);
