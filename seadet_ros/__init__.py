"""Small-target detection at sea: radar finds it, the pod turns to it, the camera names it."""
