"""Robots written in Python."""
