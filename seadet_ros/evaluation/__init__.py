"""Calibrating and measuring the detectors on recordings."""
