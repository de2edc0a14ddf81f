"""Playing a battle live in the browser."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tankyard.battle.battle import Battle
    from tankyard.battle.results import BattleResult


def watch(battle: "Battle", on_result: "Callable[[BattleResult], object]") -> None:
    """Play a battle at the pace of the page that shows it, and return once that is closed or Ctrl-C is pressed.

    `on_result` is called as soon as the battle ends. Closing the page before then finishes the battle flat out.
    """
    from tankyard.viewer.live import Broadcast
    from tankyard.viewer.server import Viewer

    with Viewer() as viewer:
        # The page opens only once the robots have loaded, so that a load error comes alone.
        broadcast = Broadcast(viewer, on_start=viewer.open_page, patient=False)
        try:
            on_result(battle.run(spectators=[broadcast]))
            viewer.wait()
        finally:
            viewer.close()
            broadcast.discard()
