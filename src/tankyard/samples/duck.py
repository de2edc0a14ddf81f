"""The smallest robot there is."""

from tankyard import Robot


class Duck(Robot):
    """Sits still: a target to practise on."""

    def run(self) -> None:
        self.set_colors("gold", "orange", "white")
