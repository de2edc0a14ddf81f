import math

from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import fight, robot

from tankyard import AdvancedRobot, Battle, Rules, Sentry, normal_absolute_angle, normal_relative_angle
from tankyard.engine.geometry import unit_vector
from tankyard.samples.rammer import Rammer
from tankyard.samples.starter import Starter

SETTERS = """set_ahead set_back set_turn_right set_turn_left_radians set_turn_gun_right set_turn_radar_left set_turn_to
set_turn_gun_to_radians set_fire set_max_velocity set_max_turn_rate""".split()
any_number = (
    st.floats() | st.floats(-400, 400) | st.sampled_from([math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324])
)
programs = st.lists(st.tuples(st.sampled_from(SETTERS), any_number, st.integers(0, 12)), min_size=1, max_size=20)
SMALL = Rules(400, 400, inactivity_time=0)


@settings(max_examples=60)
@given(st.lists(programs, min_size=2, max_size=5), st.booleans(), st.integers(0, 1000))
def test_whatever_the_orders_every_tank_stays_finite_and_inside_the_field(programs, with_sentry, seed):
    statuses = []

    def obeying(program, kind):
        def run(self):
            while True:
                for setter, value, ticks in program:
                    getattr(self, setter)(value)
                    for _ in range(ticks):
                        self.execute()
                self.execute()

        return robot(kind, run=run, on_status=lambda self, event: statuses.append(event.status))

    robots = [obeying(program, AdvancedRobot) for program in programs] + [obeying(programs[0], Sentry)] * with_sentry
    result = fight(*robots, rules=SMALL, seed=seed)
    assert not any(result.errors.values())
    assert all(math.isfinite(score.total) for score in result.scores)
    assert len(statuses) > 100
    for status in statuses:
        assert min(status.x, status.y) >= 18 - 1e-9 and max(status.x, status.y) <= 382 + 1e-9
        assert abs(status.velocity) <= 8 and 0 <= status.energy < 1000 and 0 <= status.gun_heat <= 3
        assert all(0 <= heading <= 360 for heading in (status.heading, status.gun_heading, status.radar_heading))


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(-900, 900), st.floats(-7, 7), st.floats(0, 8), st.integers(1, 40)), max_size=8))
def test_the_predictor_is_exact(legs):
    pairs = []

    def run(self):
        for distance, turn, limit, ticks in legs:
            self.set_ahead(distance)
            self.set_turn_right_radians(turn)
            self.set_max_velocity(limit)
            future = self.predictor()
            for _ in range(ticks):
                future.step()
                self.execute()
                pairs.append([(it.x, it.y, it.heading, it.velocity, it.distance_remaining) for it in (future, self)])

    fight(robot(run=run), starts=[(60, 90, 200), (4900, 4900, 0)], rules=Rules(5000, 5000))
    assert len(pairs) == sum(leg[3] for leg in legs)
    assert all(predicted == real for predicted, real in pairs)


@given(st.floats(-1e6, 1e6))
def test_normal_angles_are_in_range_and_point_the_same_way(angle):
    assert 0 <= normal_absolute_angle(angle) <= 2 * math.pi
    assert -math.pi <= normal_relative_angle(angle) < math.pi
    for normal in normal_absolute_angle(angle), normal_relative_angle(angle):
        assert math.dist((math.sin(normal), math.cos(normal)), (math.sin(angle), math.cos(angle))) < 1e-9


@settings(max_examples=10)
@given(st.integers(0, 2**64 - 1))
def test_a_seed_repeats_a_battle_and_sleeping_changes_nothing(seed):
    sleepless = [type(cls.__name__, (cls,), {"on_status": lambda self, event: None}) for cls in (Starter, Rammer)]
    first = Battle([Starter, Rammer, "Brawler"], rounds=2, seed=seed).run()
    assert first == Battle([*sleepless, "Brawler"], rounds=2, seed=seed).run()
    assert first.scores != Battle([Starter, Rammer, "Brawler"], rounds=2, seed=seed ^ 1).run().scores


def test_no_place_in_the_list_has_an_advantage():
    """Of two tanks that meet head on, the order of their moves decides which one rams."""

    def run(self):
        while True:
            self.ahead(1000)

    result = fight(robot(run=run), robot(run=run), starts=[(200, 300, 90), (600, 300, 270)], rounds=400)
    first, second = (score.ram_damage for score in result.scores)
    assert first > 0 and abs(first - second) < 0.1 * first


@given(st.floats(0, 2 * math.pi))
def test_the_radars_unit_vector_is_the_sine_and_the_cosine(heading):
    assert math.dist(unit_vector(heading), (math.sin(heading), math.cos(heading))) < 2e-15
