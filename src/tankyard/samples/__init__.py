"""The bundled robots. Each is a short lesson, and a good start for a robot of your own."""

BUNDLED: dict[str, tuple[str, ...]] = {
    "Duck": ("duck:Duck",),
    "Starter": ("starter:Starter",),
    "Spinner": ("spinner:Spinner",),
    "Perimeter": ("perimeter:Perimeter",),
    "Rammer": ("rammer:Rammer",),
    "Hunter": ("hunter:Hunter",),
    "Sniper": ("sniper:Sniper",),
    "Brawler": ("brawler:Brawler",),
    "Surfer": ("surfer:Surfer",),
    "Ace": ("ace.robot:Ace",),
    "Squad": ("squad_leader:SquadLeader", "squad_droid:SquadDroid", "squad_droid:SquadDroid"),
    "Warden": ("warden:Warden",),
    "Manual": ("manual:Manual",),
}
"""Each name to its members, as `module:Class`. Several members make a team, with the leader first."""
