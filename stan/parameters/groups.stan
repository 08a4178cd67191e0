matrix[GroupingCount, K] group_sd_raw;
matrix[G, K] group_raw;
