"""Measurements to tracks: the tracker, fusion with cameras, classes and encounters."""
