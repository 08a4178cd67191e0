// The warm start of pam.stan: see transformed_parameters/pachinko.stan.
row_vector<lower=0>[K * S] hierarchy_start;
real<lower=0> hierarchy_start_sd;
matrix[D, S] supertheta_start, supertheta_start_sd;
vector[D] supertheta_total_shape, supertheta_total_rate;
real supertheta_tail_compression;
matrix[D, K * S] branch_start;
matrix[K * S, S] branch_blocks;  // 1 where a column of branch belongs to a super-topic
real branch_total_rate, branch_tail_compression;
int<lower=1> L;  // levels of the count that a branch's total adds to its gamma shape
matrix[L, S] branch_total_counts;
array[D] int<lower=1, upper=L> branch_total_level;
matrix[D, K] theta_start;  // expected theta, plus theta_offset
matrix[D, K] theta_offset;  // the proportion below which theta is not shrunk
vector<lower=0, upper=1>[D] theta_shrinkage;
