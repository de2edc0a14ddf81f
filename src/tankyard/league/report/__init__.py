"""Results as people read them: standings, text and the HTML page."""
