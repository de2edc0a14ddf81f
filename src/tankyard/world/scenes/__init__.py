"""Bundled scenes. Each is an ordinary scene file, which sets `world`."""
