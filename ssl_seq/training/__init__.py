"""The two solvers, and the losses and weights that they are given."""
