"""Detections to tracks, and tracks to pod commands."""
