// The groups of the terms (1 | column). Without such a term, G and GroupingCount are 0.
// Requires D, K and P, the number of columns of the design matrix.
int<lower=0> G;              // groups, of all terms
int<lower=0> GroupingCount;  // terms
array[G] int<lower=1, upper=GroupingCount> Grouping;
// The (D, G) membership matrix, in compressed sparse rows.
int<lower=0> MemberCount;
vector<lower=0>[MemberCount] MemberWeight;
array[MemberCount] int<lower=1, upper=G> MemberGroup;
array[D + 1] int<lower=1> MemberStart;
real<lower=0> group_sd_scale;
// The warm start.
matrix[GroupingCount, K] group_sd_start, group_sd_start_sd;
matrix[G, K] group_estimate, group_information;
matrix[G, P] GroupDesign;            // each group's mean row of the design matrix
matrix[P, K] weights_confounded_sd;  // what the groups add to a coefficient's standard deviation
