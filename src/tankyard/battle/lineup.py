"""Who is in a battle: as robots know each other, and as spectators and the result name them."""

import dataclasses
from collections.abc import Mapping, Sequence

from tankyard.entrants.names import unique_names
from tankyard.entrants.sides import Side
from tankyard.protocol.outbox import Loaded
from tankyard.protocol.setup import Roster
from tankyard.replay.spectator import Participant


class Lineup:
    def __init__(self, sides: Sequence[Side], loaded: Mapping[int, Loaded], display_names: Sequence[str] = ()) -> None:
        """`loaded` has what each robot turned out to be, by its number. A tank that the caller drives has none."""
        places = [(number, side, place) for number, side in enumerate(sides) for place in range(len(side.members))]
        found = [
            loaded.get(index) or Loaded(side.members[place].name or "Agent", "AdvancedRobot")
            for index, (_, side, place) in enumerate(places)
        ]
        self.robots = [
            Participant(name, number, what.robot_kind, side.is_team and place == 0, what.paints, what.takes_input)
            for name, what, (number, side, place) in zip(
                unique_names([each.name for each in found]), found, places, strict=True
            )
        ]
        lone_names = {robot.side: robot.name for robot in self.robots}
        self.side_names = unique_names([side.team_name or lone_names[number] for number, side in enumerate(sides)])
        self.shown_side_names = list(display_names or self.side_names)
        self.shown_robots, self.names_in_result = self.robots.copy(), [robot.name for robot in self.robots]
        for index, robot in enumerate(self.robots) if display_names else ():
            shown = display_names[robot.side]
            if len(sides[robot.side].members) == 1:
                self.shown_robots[index], self.names_in_result[index] = dataclasses.replace(robot, name=shown), shown
            else:
                self.names_in_result[index] = f"{shown}: {robot.name}"

    def roster(self, own: int, rounds: int, hide_names: bool) -> Roster:
        robots = self.robots
        team = [index for index, robot in enumerate(robots) if robot.side == robots[own].side]
        names = [f"#{index + 1}" if hide_names and index not in team else one.name for index, one in enumerate(robots)]
        teammates = [index for index in team if index != own]
        return Roster(own, names, teammates, [robot.kind == "Sentry" for robot in robots], rounds)
