"""The figures that every account of the game gives."""

import pytest
from pytest import approx
from scripted import fight, play, robot

from tankyard import Droid, Robot, Rules, Sentry, Team, TeamRobot, rules


def test_a_velocity_of_point_eight_reverses_to_minus_point_six():
    def run(self):
        self.set_max_velocity(0.8)
        self.set_ahead(100)
        self.execute()
        assert self.velocity == approx(0.8)
        self.set_max_velocity(8)
        self.set_back(100)
        self.execute()
        assert self.velocity == approx(-0.6)

    play(run)


@pytest.mark.parametrize(("radar_turn", "sweep"), [(90, 75), (-90, -15)])
def test_the_radar_sweeps_75_degrees_with_the_others_and_15_against(radar_turn, sweep):
    def run(self):
        self.set_turn_right(90)
        self.set_turn_gun_right(90)
        self.set_turn_radar_right(radar_turn)
        self.execute()
        assert self.radar_heading == approx(sweep % 360)

    play(run)


def test_a_compensated_radar_reaches_55_degrees_not_65():
    def run(self):
        self.set_adjust_radar_for_gun_turn(True)
        self.set_turn_right(10)
        self.set_turn_radar_left(45)
        self.execute()
        assert self.radar_heading == approx(55)

    play(run, starts=[(400, 300, 90), None])


def test_the_shot_precedes_the_guns_turn():
    def run(self):
        self.wait_for(lambda: self.gun_heat == 0)
        bullet = self.set_fire(1)
        self.set_turn_gun_right(20)
        self.execute()
        assert (bullet.heading, self.gun_heading) == approx((0, 20))
        assert (bullet.x, bullet.y) == approx((400, 317))

    play(run)


def shoot_north(self):
    while True:
        self.fire(3)


def test_two_duel_wins_give_survival_100_and_bonus_20():
    result = fight(robot(run=shoot_north), starts=[(400, 100, 0), (400, 300, 0)], rounds=2)
    winner, loser = result.scores
    assert (winner.survival, winner.last_survivor, winner.firsts) == (100, 20, 2)
    assert (winner.bullet_damage, winner.bullet_bonus, winner.total) == approx((200, 40, 360))
    assert (loser.total, loser.seconds) == (0, 2)


def test_leaders_droids_and_sentries_start_with_more_energy():
    def report(self):
        print(self.energy, self.others)

    team = Team("Reds", [robot(TeamRobot, "Leader", run=report), robot(Droid, "Drone", run=report)])
    result = fight(team, robot(Robot, "Loner", run=report), robot(Sentry, "Guard", run=report))
    assert result.consoles == {"Leader": "200.0 2\n", "Drone": "120.0 2\n", "Loner": "100.0 2\n", "Guard": "500.0 3\n"}


def test_a_sentry_that_feeds_on_harmless_hits_cannot_keep_a_round_going():
    guard, ducks = robot(Sentry, run=shoot_north), [robot(Robot, "Duck")] * 2
    result = fight(guard, *ducks, starts=[(400, 50, 0), (400, 300, 0), (200, 300, 0)])
    assert 50_000 < result.ticks < 52_000


def test_no_bullet_or_event_is_lost_at_the_highest_rate_of_fire():
    fired, ended = [], []

    def run(self):
        while self.time < 900:
            fired.append(self.set_fire(0.1))
            self.execute()

    gunner = robot(run=run, on_bullet_missed=lambda self, event: ended.append(event.bullet))
    fight(gunner, starts=[(20, 20, 45), (4000, 100, 0)], rules=Rules(5000, 5000, gun_cooling_rate=10))
    assert len(fired) == 900
    assert ended == [bullet for bullet in fired if bullet] and len(ended) == 899


def test_256_robots_all_see_each_other():
    def run(self):
        self.seen = set()
        self.turn_radar_right(360)
        print(len(self.seen))

    looker = robot(Robot, run=run, on_scanned_robot=lambda self, event: self.seen.add(event.name))
    starts = [(100 + 50 * (index % 16), 100 + 50 * (index // 16), 0) for index in range(256)]
    result = fight(*[looker] * 256, rules=Rules(1000, 1000, inactivity_time=0), starts=starts)
    assert set(result.consoles.values()) == {"255\n"}


def test_the_formulas():
    assert [rules.bullet_damage(power) for power in (0.5, 1, 3)] == [2, 4, 16]
    assert [rules.bullet_speed(power) for power in (0.01, 1, 3)] == approx([19.7, 17, 11])
    assert (rules.gun_heat(3), rules.bullet_hit_bonus(2), rules.wall_hit_damage(-8)) == approx((1.6, 6, 3))
    assert (rules.turn_rate(0), rules.turn_rate(-8)) == approx((10, 4))
    assert rules.normal_near_absolute_angle_degrees(-1e-6) == 0
