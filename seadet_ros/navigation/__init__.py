"""Poses, the transform buffer, own ship and geodesy."""
