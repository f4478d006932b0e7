"""Declaring settings, and reading them from parameter files."""
