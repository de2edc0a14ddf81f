"""Choosing opponents, changing them, and hearing of their faults."""

import copy
import multiprocessing
import pickle
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pytest
from rl.learning import DUEL, episode, gunner, make, random_network, steady

from tankyard import AdvancedRobot, Entrant, TankyardError
from tankyard.rl import Frozen, Interface, Network, Pool, Snapshots, parallel_env

pytestmark = pytest.mark.filterwarnings("error")
IDLE = [0, 0, 0, 0, 0]
APART = [(100, 100, 0), (400, 300, 0)]


def rivals_speed(env):
    """After a few ticks of a new episode."""
    env.reset(seed=1)
    for _ in range(3):
        seen = env.step(IDLE)[0]
    return 8 * seen[env.unwrapped.observation_names.index("contact0.velocity")]


def test_a_new_opponent_takes_over_from_the_next_episode():
    env = gymnasium.make(DUEL, opponent="still", observation="full", starts=APART)
    assert rivals_speed(env) == 0
    env.set_wrapper_attr("opponent", Frozen(steady(-1, 0, 0, 0, 0)))
    assert env.step(IDLE)[0][env.unwrapped.observation_names.index("contact0.velocity")] == 0
    assert rivals_speed(env) == -3
    env.opponent = "Spinner"  # on the outermost wrapper, where Stable-Baselines3's set_attr puts it
    assert rivals_speed(env) == rivals_speed(make(opponent="Spinner", observation="full", starts=APART)) != 0
    env.reset(options={"opponent": "still"})
    assert (rivals_speed(env), env.unwrapped.opponent) == (0, "still")
    env.unwrapped.get_state()  # no robot is left


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_vector_with_changed_options_plays_as_one_that_was_made_with_them(mode):
    options = {"opponent": "hard", "reward_weights": {"energy": 1}, "starts": APART}
    made = gymnasium.make_vec(DUEL, 2, frame_skip=9, **options)
    by_attribute, by_reset = (gymnasium.make_vec(DUEL, 2, mode, frame_skip=9) for _ in range(2))
    for name, value in options.items():
        by_attribute.set_attr(name, [value] * 2)
    outcomes = []
    for envs in made, by_attribute, by_reset:
        envs.reset(seed=1, options=options if envs is by_reset else None)
        outcomes.append([[part.tolist() for part in envs.step(np.ones((2, 5)))[:4]] for _ in range(60)])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_what_cannot_change_is_refused_by_name_and_changes_nothing():
    env, envs = make(), gymnasium.make_vec(DUEL, 2)
    for change in (
        lambda name, value: setattr(env, name, value),
        lambda name, value: env.reset(options={"opponent": "still", name: value}),
        envs.set_attr,
        lambda name, value: envs.reset(options={name: value}),
    ):
        for name, value in {"frame_skip": 2, "time_limit": 1, "render_mode": "rgb_array", "players": 3}.items():
            with pytest.raises(TankyardError, match=f"{name} cannot change"):
                change(name, value)
    with pytest.raises(TankyardError, match="Did you mean opponent"):
        env.reset(options={"oponent": "hard"})
    with pytest.raises(TankyardError, match="must fill the same tanks"):
        env.opponent = "Squad"
    with pytest.raises(TankyardError, match="share one opponent"):
        envs.set_attr("opponent", ["easy", "hard"])
    assert episode(env, 1) == episode(make(), 1)
    with pytest.warns(UserWarning, match="no option 'oponent'"):
        parallel_env().reset(options={"oponent": "hard"})
    with pytest.raises(TankyardError, match="frame_skip cannot change"):
        parallel_env().reset(options={"frame_skip": 2})


def test_a_lower_step_limit_ends_episodes_that_are_past_it():
    envs = gymnasium.make_vec(DUEL, 2)
    envs.reset()
    for _ in range(5):
        envs.step(np.zeros((2, 5)))
    envs.max_episode_steps = 3
    assert envs.step(np.zeros((2, 5)))[3].all()


def test_a_policy_for_other_options_is_refused_when_it_is_assigned_or_added():
    frozen, pool, other = Frozen(steady(*IDLE)), Pool(["easy"]), random_network(Interface(frame_skip=2))
    with make(players=3, contacts=1, opponent=[frozen, pool]):
        with pytest.raises(TankyardError, match=r"Frozen was trained with .*frame_skip=2"):
            frozen.policy = other
        with pytest.raises(TankyardError, match="old was trained with"):
            pool.add(other, name="old")
    frozen.policy = other  # it is free again


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}))
def test_changes_reach_an_asynchronous_vector(context):
    def speed():
        envs.reset(seed=1)
        seen, *_, info = envs.step(np.zeros((1, 5)))
        return info["opponent"][0], 8 * seen[0, place]

    frozen, place = Frozen(steady(1, 0, 0, 0, 0)), make().observation_names.index("contact0.velocity")
    pool = Pool({frozen: 1, "still": 0})
    envs = gymnasium.make_vec(DUEL, 1, "async", {"context": context}, opponent=pool, observation="full", starts=APART)
    assert speed() == ("Frozen", 1)
    frozen.policy = lambda observations: np.tile([-1, 0, 0, 0, 0], (len(observations), 1))
    assert speed() == ("Frozen", -1)
    pool.update(Frozen=0, still=1)
    assert speed() == ("still", 0)
    pool.update(Frozen=1, still=0)
    frozen.policy = lambda observations: np.tile([0.05, 0, 0, 0, 0], (len(observations), 1))
    assert speed() == ("Frozen", pytest.approx(0.4))
    envs.close()


@pytest.mark.parametrize("actions", ["continuous", "discrete", "multi_discrete"])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_network_plays_in_compiled_code_as_it_does_in_numpy(actions, activation):
    def second_sights(opponent, threads=1):
        envs = gymnasium.make_vec(DUEL, 200, opponent=opponent, actions=actions, observation="full", threads=threads)
        envs.reset(seed=1)
        envs.action_space.seed(1)
        return [envs.step(envs.action_space.sample())[0] for _ in range(3)][-1]

    first, last = random_network(Interface(actions=actions)).layers
    wide = np.random.default_rng(1).normal(size=(16, len(make(observation="full").observation_names)))
    network = Network([(wide, first[1]), last], Interface("full", actions=actions), activation)
    compiled = second_sights(network)
    np.testing.assert_allclose(compiled, second_sights(Frozen(lambda seen: network(seen))), atol=1e-4)
    np.testing.assert_array_equal(compiled, second_sights(network, threads=2))


def test_a_network_that_is_edited_in_place_plays_as_edited_unless_it_is_a_pools_snapshot():
    size = len(make(observation="full").observation_names)
    network, pool = Network([(np.zeros((5, size)), [1, 0, 0, 0, 0])], Interface("full")), Pool()
    pool.add(network, name="then")
    envs = [make(opponent=opponent, observation="full", starts=APART) for opponent in (network, pool)]
    assert list(map(rivals_speed, envs)) == [3, 3]
    network.layers[0][1][0] = -1
    assert list(map(rivals_speed, envs)) == [-3, 3]


def test_a_pool_draws_by_weights_that_can_change():
    pool = Pool({"still": 3, "easy": 1, "hard": 0})
    envs = gymnasium.make_vec(DUEL, 2000, opponent=pool)
    first = envs.reset(seed=1)[1]["opponent"]
    assert Counter(first) == pytest.approx({"still": 1500, "easy": 500}, abs=70)
    pool["hard"] = 1
    del pool["still"]
    assert (envs.step(np.zeros((2000, 5)))[4]["opponent"] == first).all(), "episodes in play keep their opponents"
    assert Counter(envs.reset()[1]["opponent"]) == pytest.approx({"easy": 1000, "hard": 1000}, abs=80)


def test_each_of_a_pools_episodes_is_the_one_that_its_opponent_would_play():
    network = random_network(Interface(radar="lock", frame_skip=8))
    opponents = {
        "hard": "hard",
        "Spinner": "Spinner",
        "net": Frozen(network, "net"),
        "Frozen": Frozen(steady(1, 1, 1, 1)),
    }
    met = set()
    with make(opponent=Pool(opponents.values()), radar="lock", frame_skip=8) as env:
        for seed in range(12):
            steps = episode(env, seed)
            met.add(name := steps[0][4]["opponent"])
            with make(opponent=opponents[name], radar="lock", frame_skip=8) as alone:
                assert [step[:4] for step in episode(alone, seed)] == [step[:4] for step in steps]
            assert steps[-1][4]["win_rates"][name] == env.records[name].win_rate
    assert met == set(opponents)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_info_says_who_it_was_and_how_the_learner_is_faring(mode):
    pool = Pool(["still", "hard", "Duck"])
    envs = gymnasium.make_vec(DUEL, 6, opponent=pool, radar="lock", frame_skip=2, autoreset_mode=mode)
    listed, policy, results = gymnasium.wrappers.vector.DictInfoToList(envs), gunner(envs), {name: [] for name in pool}
    observations, _ = listed.reset(seed=1)
    for _ in range(1200):
        observations, _, terminated, _, infos = listed.step(policy(observations))
        for index in np.flatnonzero(terminated):
            results[infos[index]["opponent"]].append(infos[index]["win"] > 0)
            rates = infos[index]["win_rates"]
    assert rates == pytest.approx({name: np.mean(won) for name, won in results.items()})
    assert min(rates["still"], rates["Duck"]) > 0.8 > rates["hard"]
    assert {name: each.episodes for name, each in envs.records.items()} == {name: len(results[name]) for name in pool}
    envs.close()


def test_a_pools_draws_are_in_the_state_and_in_copies():
    def future(envs):
        return [[*envs.step(np.ones((4, 5)))[4]["opponent"]] for _ in range(20)]

    pool = Pool(["easy", "hard"])
    pool.add(random_network(Interface()), name="net")
    envs = gymnasium.make_vec(DUEL, 4, opponent=pool, max_episode_steps=2)
    envs.reset(seed=1)
    state, copies = envs.get_state(), [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    expected = future(envs)
    envs.set_state(state)
    assert [future(each) for each in (envs, *copies)] == [expected] * 3
    with pytest.raises(TankyardError, match="is no opponent here"):
        gymnasium.make_vec(DUEL, 4, opponent=Pool(["still"])).set_state(state)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Pool("hard"), "a list or a dict"),
        (lambda: Pool({"hard": -1}), "weight of hard"),
        (lambda: Pool({"hard": float("nan")}), "weight of hard"),
        (lambda: Pool(["hard", "hard"]), "already has 'hard'"),
        (lambda: Pool(["Squad"]), "is a team"),
        (lambda: Pool(["hard"]).update(hrad=2), "has no 'hrad'"),
        (lambda: Pool([random_network(Interface())]), "needs a name"),
        (lambda: make(opponent=Pool({"hard": 0})), "no opponent to draw"),
        (lambda: make(opponent={"hard": 1}), "Pool"),
    ],
)
def test_a_wrong_pool_is_explained(mistake, message):
    with pytest.raises(TankyardError, match=message):
        mistake()


def test_snapshots_are_robots_on_disk_and_the_latest_come_back_to_the_pool(tmp_path):
    pool = Snapshots(tmp_path, ["still"], keep=2)
    envs = gymnasium.make_vec(DUEL, 40, opponent=pool, frame_skip=50, max_episode_steps=1)
    for seed in range(3):
        assert (pool.save(random_network(envs.interface, seed)) / "robot.py").is_file()
    assert set(envs.reset(seed=1)[1]["opponent"]) == {"still", "snapshot-0002", "snapshot-0003"}
    envs.step(envs.action_space.sample())
    records = envs.records
    records["snapshot-0002"].win_rate = 1
    pool.favour_hardest(records, total=2.2)
    assert pool == pytest.approx({"still": 1, "snapshot-0002": 0.1, "snapshot-0003": 2.1})
    resumed = Snapshots(tmp_path, keep=2)
    assert resumed.save(random_network(envs.interface)).name == "snapshot-0004"
    assert list(resumed) == ["snapshot-0003", "snapshot-0004"]


@pytest.mark.parametrize("tick", [0, 5])
def test_an_opponent_that_crashes_is_reported_at_once_and_its_defeats_are_not_counted(tick):
    class Broken(AdvancedRobot):
        def run(self):
            while self.time < tick:
                self.execute()
            raise KeyError("lost")

    with make(opponent=Pool([Broken]), radar="lock", frame_skip=3) as env:
        with pytest.warns(RuntimeWarning, match="(?s)Broken failed.*KeyError"):
            env.reset(seed=1)
            for _ in range(3):
                env.step([0, 0, 0, 0])
        for seed in 1, 2, None, None:
            assert episode(env, seed, gunner(env))[-1][4]["opponent_failed"]
        assert not env.records


def test_an_opponent_that_misses_ticks_is_reported(write):
    slow = """
        import time, tankyard
        class Slow(tankyard.AdvancedRobot):
            def run(self):
                self.execute()
                end = time.process_time() + 0.15
                while time.process_time() < end:
                    pass
                while True:
                    self.execute()
    """
    with make(opponent=write("slow.py", slow), isolation="process", time_limit=0.02) as env:
        env.reset(seed=1)
        with pytest.warns(RuntimeWarning, match="Slow is too slow.*time_limit"):
            infos = [env.step(IDLE)[4] for _ in range(3)]
    assert infos[-1]["opponent_failed"]


def test_a_seed_repeats_against_an_opponent_that_saves_data_and_its_own_data_is_left_alone(write, tmp_path):
    class Saver(AdvancedRobot):
        def run(self):
            file = self.data_dir / "speed"
            self.set_max_velocity(speed := int(file.read_text()))
            file.write_text(str(speed + 1))
            self.ahead(100)

    saved = write("data/speed", "1")
    with make(opponent=Entrant(Saver, data_dir=saved.parent), observation="full", starts=APART) as env:
        assert [rivals_speed(env), rivals_speed(env)] == [1, 1]
        env.reset()
        assert 8 * [env.step(IDLE)[0] for _ in range(3)][-1][env.observation_names.index("contact0.velocity")] == 2
    assert saved.read_text() == "1"


def test_a_warning_that_is_raised_leaves_the_environment_sound():
    class Broken(AdvancedRobot):
        def run(self):
            raise KeyError("lost")

    with make(opponent=Broken) as env, warnings.catch_warnings(action="error"):
        with pytest.raises(RuntimeWarning):
            env.reset(seed=1)
            env.step(IDLE)
        env.step(IDLE)
