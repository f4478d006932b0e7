"""Frames to boxes: views of a frame, decoding and lens geometry."""
