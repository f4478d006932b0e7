"""The camera pod: its model, its state, and what it is pointed at."""
