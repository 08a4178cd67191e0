// Keywords of the first J topics. J and M are 0 for a model without keywords.
int<lower=0, upper=K> J;
int<lower=0> M;  // topic KeywordTopic[m] has the keyword KeywordWord[m]
array[M] int<lower=1, upper=J> KeywordTopic;
array[M] int<lower=1, upper=V> KeywordWord;
array[J] int KeywordFirst;  // topic j has the keywords KeywordFirst[j] to KeywordLast[j]
array[J] int KeywordLast;
real<lower=0> keyword_beta;  // the concentration of keyword_phi
real<lower=0> keyword_weight_a, keyword_weight_b;  // of keyword_weight's beta prior
// The warm start: see transformed_parameters/keywords.stan.
row_vector[M] keyword_start;
