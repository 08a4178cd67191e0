// The corpus as sparse counts: document Doc[n] contains word Word[n], Freq[n] times.
int<lower=1> D;  // documents
int<lower=1> V;  // vocabulary size
int<lower=0> N;  // distinct (document, word) pairs
array[N] int<lower=1, upper=D> Doc;
array[N] int<lower=1, upper=V> Word;
vector<lower=1>[N] Freq;
array[D] int First;  // document d has pairs First[d] to Last[d]
array[D] int Last;
