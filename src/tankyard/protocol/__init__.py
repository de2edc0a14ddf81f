"""All that passes between the engine and a robot. docs/protocol.md describes it apart from any language."""

VERSION = 1
"""Raise it whenever a layout, a message or the order of the exchange changes."""
