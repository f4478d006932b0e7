"""Coherent pulses to detections: windows, encodings, scores and thresholds."""
