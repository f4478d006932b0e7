"""`seadet doctor`: what is wrong with the inputs, live or recorded."""
