matrix[1, W] background = logit_rows_jacobian(
    background_raw, rep_matrix(0, 1, W), background_sd,
    background_precision, background_information,
    background_warp_centre, background_warp_slope, background_warp_scale,
    background_shift_mean, background_shift_precision);
