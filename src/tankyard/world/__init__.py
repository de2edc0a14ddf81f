"""A continuous 2D world of balls and rovers, whose motions and collisions are exact."""

from tankyard.world.ball import Ball
from tankyard.world.checks import PlacementError, WorldError
from tankyard.world.elements import Collision, Element
from tankyard.world.loading import SceneError, load_scene
from tankyard.world.motions import Motion, Move, Rotation
from tankyard.world.playing import play
from tankyard.world.rover import Rover
from tankyard.world.senses import Sighting
from tankyard.world.timers import Timer
from tankyard.world.walls import Wall
from tankyard.world.world import World
from tankyard.world.zones import Zone

__all__ = [
    "Ball",
    "Collision",
    "Element",
    "Motion",
    "Move",
    "PlacementError",
    "Rotation",
    "Rover",
    "SceneError",
    "Sighting",
    "Timer",
    "Wall",
    "World",
    "WorldError",
    "Zone",
    "load_scene",
    "play",
]
