"""The server, the page and the real-time clock. The viewer is handed whatever it shows or starts."""
