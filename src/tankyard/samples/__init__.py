"""The bundled robots. Each is a short lesson, and a good start for a robot of your own."""

BUNDLED: dict[str, tuple[str, ...]] = {
    "Duck": ("duck:Duck",),
}
"""Each name to its members, as `module:Class`. Several members make a team, with the leader first."""
