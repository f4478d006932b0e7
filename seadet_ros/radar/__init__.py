"""The detectors for a coherent radar and for a scanning radar."""
