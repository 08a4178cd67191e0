// Random walks over the periods.
vector<lower=0>[T - 1] elapsed;  // time between periods, in units of the mean interval
// The warm start.
matrix[1, K * T] shares_precision, shares_information;
