"""The database of battles and robots, and what can be done with it alone."""
