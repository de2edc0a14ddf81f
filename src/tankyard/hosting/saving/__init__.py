"""Where a robot's data is, and keeping it whole."""
