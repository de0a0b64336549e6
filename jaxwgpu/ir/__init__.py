"""What a computation means: tensors, kernels, and the tables of dtypes, ops and reducers."""
