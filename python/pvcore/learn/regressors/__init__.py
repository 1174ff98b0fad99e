"""The regressors that are one model: the GRNN, the network and the forest."""
