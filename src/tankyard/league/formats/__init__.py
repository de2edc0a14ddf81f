"""Which battles to play, and what to make of them: tournaments, comparisons and challenges."""
