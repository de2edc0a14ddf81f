"""Where a robot runs, and what it may do there."""
