"""Files in and out: bags, I/Q recordings, photos, video and results."""
