"""The scanning radar's detector: from spokes to plots and land."""
