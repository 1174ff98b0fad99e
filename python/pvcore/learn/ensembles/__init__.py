"""The regressors that are made of others: bootstrap, pairwise and stacked."""
