import copy
import math
import os
import pickle
import re
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rl.learning import DUEL, MELEE, episode, gunner, make, named

from tankyard import Rules, TankyardError
from tankyard.replay import Replay

pytestmark = pytest.mark.filterwarnings("error")
PARTS = ("survival", "last_survivor", "bullet_damage", "bullet_bonus", "ram_damage", "ram_bonus")
IDLE = [0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (DUEL, {}),
        (MELEE, {}),
        (DUEL, {"actions": "discrete", "radar": "lock", "frame_skip": 4}),
        (MELEE, {"actions": "multi_discrete", "observation": "full"}),
        (DUEL, {"opponent": "Spinner"}),
    ],
)
def test_gymnasiums_checker_has_no_complaint(env_id, options):
    with make(env_id, **options) as env:
        check_env(env)


@pytest.mark.parametrize(("env_id", "opponent"), [(DUEL, "mixed"), (MELEE, "hard"), (DUEL, "Starter")])
def test_a_seed_gives_the_same_whole_episode(env_id, opponent):
    with make(env_id, opponent=opponent) as env, make(env_id, opponent=opponent) as other:
        first = episode(env, 1)
        assert episode(env, 2) != first
        assert episode(env, 1) == episode(other, 1) == first


def test_what_a_seed_gives_is_pinned():
    """If this changes, so must the environments' version."""
    with make(radar="lock", opponent="mixed") as env:
        steps = episode(env, 7, gunner(env))
    assert (len(steps), round(sum(step[1] for step in steps), 3)) == (375, 141.721)


def play(envs, steps, seed=3):
    results = [envs.reset(seed=seed)[0]]
    envs.action_space.seed(seed)
    for _ in range(steps):
        results += envs.step(envs.action_space.sample())[:4]
    return results


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("opponent", "limit"), [("hard", 40), ("Hunter", 22)])
def test_the_native_vector_is_gymnasiums_own_vector_of_single_environments(mode, opponent, limit):
    options = {"opponent": opponent, "frame_skip": 8, "max_episode_steps": limit, "rules": Rules(400, 400)}
    native = gymnasium.make_vec(DUEL, 3, autoreset_mode=mode, **options)
    plain = gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(DUEL, **options)] * 3, autoreset_mode=mode)
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (plain.observation_space, plain.action_space)
    np.testing.assert_array_equal(native.reset(seed=5)[0], plain.reset(seed=5)[0])
    native.action_space.seed(1)
    ends = np.zeros(2)
    for _ in range(200):
        actions = native.action_space.sample()
        (*ours, info), (*theirs, their_info) = native.step(actions), plain.step(actions)
        for mine, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(mine, expected, strict=True)
        ends += ours[2].sum(), ours[3].sum()
        for index in np.flatnonzero(their_info.get("_final_obs", ())):
            np.testing.assert_array_equal(info["final_obs"][index], their_info["final_obs"][index])
            assert info["final_info"]["win"][index] == their_info["final_info"]["win"][index]
    assert ends.all(), "some episodes must have terminated, and some been truncated"
    native.close()
    plain.close()


def test_without_autoreset_only_the_masked_environments_restart():
    envs = gymnasium.make_vec(DUEL, 2, autoreset_mode="Disabled", max_episode_steps=3)
    *_, last, _, terminated, truncated = play(envs, 3)
    assert truncated.all()
    assert not terminated.any()
    observations, _ = envs.reset(options={"reset_mask": np.array([True, False])})
    assert (observations == last).all(axis=1).tolist() == [False, True]
    assert envs.step(envs.action_space.sample())[3].tolist() == [False, True]


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_do_not_change_the_results_and_end_with_the_environment(threads):
    before = threading.active_count()
    alone, shared = (gymnasium.make_vec(DUEL, 301, threads=count, frame_skip=10) for count in (1, threads))
    for one, other in zip(play(alone, 120), play(shared, 120), strict=True):
        np.testing.assert_array_equal(one, other)
    shared.close()
    deadline = time.monotonic() + 30
    while threading.active_count() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threading.active_count() <= before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_steps_on_without_the_threads():
    envs = gymnasium.make_vec(DUEL, 64, threads=2)
    expected = play(envs, 20)[-4]
    if not (child := os.fork()):
        os._exit(0 if (play(envs, 20)[-4] == expected).all() else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_each_call_returns_fresh_arrays():
    envs = gymnasium.make_vec(DUEL, 4)
    envs.reset(seed=1)
    first, second = (envs.step(envs.action_space.sample()) for _ in range(2))
    for old, new in zip([*first[:4], *first[4].values()], [*second[:4], *second[4].values()], strict=True):
        assert not np.shares_memory(old, new)


def test_gymnasiums_vector_wrappers_fit():
    envs = gymnasium.make_vec(DUEL, 4, max_episode_steps=5)
    envs = gymnasium.wrappers.vector.DictInfoToList(gymnasium.wrappers.vector.RecordEpisodeStatistics(envs))
    play(envs, 4)
    infos = envs.step(envs.action_space.sample())[4]
    assert [(info["episode"]["l"], info["win"]) for info in infos] == [(5, 0)] * 4


def test_an_observation_holds_what_the_docs_say():
    env = make(opponent="still", starts=[(200, 300, 0), (500, 300, 180)])
    start = named(env, env.reset(seed=1)[0])
    expected = {"x": -0.5, "heading_cos": 1, "energy": 1, "gun_heat": 3, "gun_cos": 1, "radar_cos": 1, "others": 0.1}
    expected |= {"room_ahead": 282 / 500, "room_behind": 282 / 500}
    assert start == pytest.approx(dict.fromkeys(start, 0) | expected, abs=1e-3)

    for action in [0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [0, 0, 0, 0, 1], IDLE, IDLE:
        seen = named(env, env.step(action)[0])
    gun, radar = math.radians(40), math.radians(135)
    expected |= {"gun_heat": 2.5, "gun_sin": math.sin(gun), "gun_cos": math.cos(gun)}
    expected |= {"radar_sin": math.sin(radar), "radar_cos": math.cos(radar)}
    contact = {"known": 1, "age": 2 / 20, "distance": 0.6, "bearing_sin": 1, "aim": 1, "heading_sin": 1, "energy": 1}
    contact |= {"gun_bearing_sin": math.cos(gun), "gun_bearing_cos": math.sin(gun), "drop_age": 5 / 20}
    contact |= {"radar_bearing_sin": math.cos(radar), "radar_bearing_cos": math.sin(radar)}
    expected |= {f"contact0.{name}": value for name, value in contact.items()}
    assert seen == pytest.approx(dict.fromkeys(seen, 0) | expected, abs=1e-3)


def test_a_tank_that_does_not_look_learns_nothing():
    env = make(opponent="hard", starts=[(100, 500, 0), (700, 100, 0)])
    assert not any(
        any(step[0][env.observation_names.index("contact0.known") :]) for step in episode(env, 1, lambda _: IDLE)
    )


def test_the_locked_radar_keeps_its_target_and_shows_its_shots():
    env = make(opponent="hard", radar="lock")
    steps = [named(env, np.array(step[0])) for step in episode(env, 2, gunner(env))[10:-1]]
    assert np.mean([step["contact0.age"] == 0 for step in steps]) > 0.97
    assert {2, 3} & {round(3 * step["contact0.drop"], 3) for step in steps}


def test_the_full_state_shows_everyone_and_every_bullet_nearest_first():
    env = make(players=3, opponent="still", observation="full", starts=[(100, 100, 0), (100, 500, 90), (300, 100, 270)])
    seen = named(env, env.reset(seed=1)[0])
    assert [seen["contact0.distance"], seen["contact1.distance"]] == pytest.approx([0.4, 0.8])
    assert [seen["contact0.gun_cos"], seen["contact1.gun_sin"]] == pytest.approx([1, -1], abs=1e-3)
    for _ in range(45):
        seen = named(env, env.step([0, 0, 0, 1 / 3, 0])[0])
    assert [seen[f"bullet{place}.known"] for place in range(3)] == [1, 1, 0]
    assert [500 * seen[f"bullet{place}.distance"] for place in range(2)] == pytest.approx([17 * 2, 17 * 15])
    assert [seen["bullet0.step_ahead"], seen["bullet0.power"]] == pytest.approx([17 / 20, 1 / 3], abs=1e-3)


def test_the_docs_name_every_number_and_option():
    from tankyard.rl.options import REWARD_PARTS, Options
    from tankyard.settings import Hosting

    page = (Path(__file__).parents[2] / "docs" / "rl-reference.md").read_text(encoding="utf-8")
    fields = {name.rpartition(".")[2] for name in make(observation="full").observation_names}
    options = {*Options.__dataclass_fields__, *Hosting.__dataclass_fields__}
    assert not (fields | options | {*REWARD_PARTS}) - set(re.findall(r"`(\w+)`", page))


@settings(max_examples=25)
@given(
    actions=arrays(np.float32, (6, 5), elements=st.floats(width=32, allow_nan=False)),
    size=st.sampled_from([400, 5000]),
    observation=st.sampled_from(["scans", "full"]),
)
def test_any_numbers_act_as_if_clipped_and_observations_stay_in_their_space(actions, size, observation):
    wild, tame = (make(players=4, rules=Rules(size, size), observation=observation, frame_skip=20) for _ in range(2))
    wild.reset(seed=1)
    tame.reset(seed=1)
    for action in actions:
        seen = wild.step(action)[0]
        assert seen in wild.observation_space
        np.testing.assert_array_equal(seen, tame.step(action.clip(-1, 1))[0])


def test_discrete_actions_stand_for_continuous_ones():
    chosen = {
        "continuous": [1, -1, 0.2, 1, 0],
        "multi_discrete": [2, 0, 3, 2, 1],
        "discrete": 2 * 135 + 3 * 9 + 2 * 3 + 1,
    }
    first, *rest = (episode(make(actions=kind), 1, lambda _, kind=kind: chosen[kind]) for kind in chosen)
    assert rest == [first, first]


def test_frame_skip_repeats_the_action_and_adds_up_the_rewards():
    single, skipping = (episode(make(frame_skip=skip), 4, lambda _: [1, 0.5, 0.3, 1, 1]) for skip in (1, 3))
    assert [step[0] for step in skipping] == [step[0] for step in [*single[2:-1:3], single[-1]]]
    sums = [sum(step[1] for step in single[at : at + 3]) for at in range(0, len(single), 3)]
    assert [step[1] for step in skipping] == pytest.approx(sums)


def test_the_reward_is_the_change_in_lead_and_the_sum_of_its_parts():
    env = make(opponent="still", radar="lock", starts=[(300, 300, 0), (400, 300, 0)])
    steps = episode(env, 1, lambda seen: gunner(env)(seen) * [0, 0, 1, 1])
    totals = {part: sum(step[4][part] for step in steps) for part in (*PARTS, "win")}
    assert totals == pytest.approx(dict(zip(totals, [50, 10, 100, 20, 0, 0, 1], strict=True)))
    assert [step[1] for step in steps] == pytest.approx([sum(step[4][part] for part in PARTS) for step in steps])


def test_weights_choose_the_reward():
    steps = episode(make(opponent="hard", reward_weights={"win": 3, "energy": 0.01}), 1, lambda _: IDLE)
    assert sum(step[1] for step in steps) == pytest.approx(-3 - 1)


def test_the_compiled_opponents_rise_in_strength():
    leads = []
    for level in "still", "easy", "medium", "hard", "expert":
        envs = gymnasium.make_vec(DUEL, 200, opponent=level, radar="lock", autoreset_mode="Disabled")
        (observations, _), policy, lead, over = envs.reset(seed=1), gunner(envs), 0, np.array([False])
        while not over.all():
            observations, rewards, over, _, _ = envs.step(policy(observations))
            lead += rewards.mean()
        leads.append(lead)
    assert leads == sorted(leads, reverse=True)


@pytest.mark.parametrize("vector", [False, True])
def test_a_state_can_be_restored_here_elsewhere_and_in_copies(vector):
    def new():
        return gymnasium.make_vec(DUEL, 3, **options) if vector else make(**options)

    def future(env):
        return [np.asarray(env.step(action)[0]).tolist() for action in actions]

    options = {"opponent": "mixed", "frame_skip": 5}
    env = new()
    env.reset(seed=1)
    actions = [env.action_space.sample() for _ in range(150)]
    for action in actions[:20]:
        observation = env.step(action)[0]
    state, copies = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = future(env)
    for restored in env, new():
        np.testing.assert_array_equal(restored.set_state(state), observation)
        assert future(restored) == expected
    assert [future(each) for each in copies] == [expected, expected]


def test_a_damaged_or_foreign_state_is_refused():
    env, foreign = make(), make(opponent="hard")
    env.reset(seed=1)
    foreign.reset(seed=1)
    state = env.get_state()
    for wrong in foreign.get_state(), state[:-1], state[:40] + b"?" + state[41:], b"", None:
        with pytest.raises(TankyardError, match="must come unchanged"):
            env.set_state(wrong)


def test_a_picture_shows_the_tanks_where_they_are():
    pictures = []
    for x in 100, 300:
        env = make(render_mode="rgb_array", starts=[(x, 500, 0), (700, 100, 0)])
        env.reset(seed=1)
        pictures.append(env.render())
    assert (pictures[0].shape, pictures[0].dtype) == ((600, 800, 3), np.uint8)
    rows, columns = np.nonzero((pictures[0] != pictures[1]).any(axis=2))
    assert (rows.mean(), columns.mean()) == pytest.approx((100, 200), abs=25)
    envs = gymnasium.make_vec(MELEE, 2, render_mode="rgb_array")
    envs.reset()
    assert [picture.shape for picture in envs.render()] == [(1000, 1000, 3)] * 2


@pytest.mark.parametrize("opponent", ["medium", "Spinner"])
def test_an_episode_is_saved_tick_by_tick_even_after_the_next_has_been_set_up(opponent, tmp_path):
    with make(record=True, frame_skip=3, opponent=opponent) as env:
        episode(env, 1)
        steps = episode(env, 2)
        env.reset()
        env.save_replay(tmp_path / "episode.replay")
    with Replay(tmp_path / "episode.replay") as replay:
        ticks = list(replay)
        agent, rival = replay.scores
    assert [tank.name for tank in ticks[0].tanks] == ["Agent", opponent.title()]
    assert [tick.time for tick in ticks] == list(range(len(ticks)))
    assert [tick.tanks[0].x for tick in [*ticks[3:-1:3], ticks[-1]]] == pytest.approx(
        [400 * (step[0][0] + 1) for step in steps], abs=0.011
    )
    assert agent["total"] - rival["total"] == pytest.approx(sum(step[1] for step in steps))


def test_a_replay_after_a_restored_state_starts_there(tmp_path):
    envs = gymnasium.make_vec(DUEL, 2, record=True)
    play(envs, 10)
    envs.set_state(envs.get_state())
    for _ in range(3):
        envs.step(envs.action_space.sample())
    envs.save_replay(tmp_path / "rest.replay")
    with Replay(tmp_path / "rest.replay") as replay:
        assert [tick.time for tick in replay] == [11, 12, 13]


@pytest.mark.parametrize(
    ("options", "action", "message"),
    [
        ({}, [0, 0, 0], r"shape \(5,\), not \(3,\). An action is drive, turn, gun, fire, radar"),
        ({}, 0.5, r"shape \(5,\), not \(\)"),
        ({}, [[0], 0, 0, 0, 0], "unequal length"),
        ({}, list("abcde"), "must be numbers"),
        ({}, [0, 0, math.nan, 0, 0], "Agent's action has a NaN as its gun"),
        ({"opponent": "Duck"}, [math.nan, 0, 0, 0, 0], "NaN as its drive"),
        ({"actions": "discrete"}, 405, "from 0 to 404"),
        ({"actions": "discrete"}, -1, "from 0 to 404"),
        ({"actions": "discrete"}, math.nan, "whole numbers"),
        ({"actions": "multi_discrete"}, [0, 3, 0, 0, 0], r"from 0 to \[2, 2, 4, 2, 2\]"),
    ],
)
def test_a_wrong_action_is_explained_and_changes_nothing(options, action, message):
    with make(**options) as env:
        good = env.action_space.sample()
        env.reset(seed=1)
        expected = env.step(good)[0]
        env.reset(seed=1)
        with pytest.raises(TankyardError, match=message):
            env.step(action)
        np.testing.assert_array_equal(env.step(good)[0], expected)


def test_a_wrong_batch_of_actions_is_explained():
    envs = gymnasium.make_vec(DUEL, 8, threads=2)
    with pytest.raises(TankyardError, match=r"Call reset\(\) first"):
        envs.step(np.zeros((8, 5)))
    envs.reset()
    with pytest.raises(TankyardError, match=r"shape \(8, 5\), not \(5,\)"):
        envs.step(IDLE)
    with pytest.raises(TankyardError, match="NaN as its fire, in environment 6"):
        envs.step(np.where(np.arange(40).reshape(8, 5) == 33, np.nan, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frameskip": 2}, "Did you mean frame_skip"),
        ({"frame_skip": 0}, "from 1 to 100"),
        ({"radar": "auto"}, "'manual', 'lock'"),
        ({"players": 200}, "holds at most"),
        ({"opponent": "medum"}, "compiled opponents are still, easy"),
        ({"opponent": ["easy", "hard"]}, "holds 1 to 1"),
        ({"starts": [None]}, "must list 2"),
        ({"starts": [(0, 0, 0), None]}, "start's x"),
        ({"rules": {"widht": 500}}, "Did you mean width"),
        ({"reward_weights": {"wins": 1}}, "Did you mean win"),
        ({"reward_weights": {"win": math.nan}}, "weight of win"),
        ({"num_envs": 0}, "num_envs"),
        ({"num_envs": 10**6, "players": 50}, "Lower num_envs"),
        ({"threads": 0}, "threads"),
        ({"autoreset_mode": "never"}, "'NextStep'"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises(TankyardError, match=message):
        gymnasium.make_vec(DUEL, **options)


def test_a_restored_state_and_a_copy_keep_the_step_limit_of_gymnasiums_own_wrapper():
    def steps_left(env):
        return next(count for count in range(1, 99) if env.step(IDLE)[3])

    env = gymnasium.make(DUEL, max_episode_steps=15)
    env.reset(seed=1)
    for _ in range(5):
        env.step(IDLE)
    state, copies = env.unwrapped.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for each in env, *copies:
        for _ in range(3):
            assert steps_left(each) == 10
            each.unwrapped.set_state(state)


def test_a_replay_shows_what_the_agent_saw_did_and_earned(tmp_path):
    env = make(record=True, frame_skip=2, radar="lock")
    steps = episode(env, 1, policy := gunner(env))
    env.save_replay(tmp_path / "episode.replay")
    with Replay(tmp_path / "episode.replay") as replay:
        ticks = [{name: float(text) for name, text in tick.tanks[0].debug.items()} for tick in replay]
    for number, (shown, step) in enumerate(zip([*ticks[2:-1:2], ticks[-1]], steps, strict=True), 1):
        assert (shown["step"], shown["reward"]) == (number, pytest.approx(step[1], abs=1e-3))
        assert [shown[f"observation.{name}"] for name in env.observation_names] == pytest.approx(step[0], abs=1e-3)
        assert step is steps[-1] or shown["action.gun"] == pytest.approx(policy(np.array(step[0]))[2], abs=1e-3)
    assert shown["return"] == pytest.approx(sum(step[1] for step in steps), abs=1e-3)
