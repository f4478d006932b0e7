"""A coherent radar's pulses to detections."""
