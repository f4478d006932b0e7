"""A scanning radar's spokes to detections and land."""
