from tankyard.battle.results import POINTS
from tankyard.engine.state import Tank, points


def test_the_engine_keeps_the_parts_of_a_score_in_the_order_that_names_them():
    tank = Tank(**{name: place for place, name in enumerate(POINTS, 1)})
    assert [part.value for part in points(tank)] == list(range(1, len(POINTS) + 1))
