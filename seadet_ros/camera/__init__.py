"""The camera detector: from images to bounding boxes."""
