"""Whole trials: replay, simulation and their results."""
