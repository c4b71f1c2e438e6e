"""What several jobs share: the method contract and its driver, solvers, folds and calibration."""
