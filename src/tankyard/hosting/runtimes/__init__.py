"""The languages that robots are written in."""
