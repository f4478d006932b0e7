"""The coherent radar's detector: from I/Q pulses to detections."""
