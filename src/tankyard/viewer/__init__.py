"""The local server, the page and the exports. The viewer is handed whatever it shows or starts."""
