"""Objectives and solvers for taggers."""
