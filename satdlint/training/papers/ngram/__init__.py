"""The recipe and the experiments of the n-gram IDF paper."""
