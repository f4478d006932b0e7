"""A simulated boat, sea, radar and camera pod."""
