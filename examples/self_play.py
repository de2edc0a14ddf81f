"""Train a duellist against its own past selves, rank those in a tournament, and try the best against real robots.

Needs PyTorch. Run `python examples/self_play.py`. If it is stopped, the same command goes on from there.

The PPO is written out here: with a game this quick, a general library would spend most of the time on its own records.
"""

import argparse
import itertools
import pickle
import time
from pathlib import Path

import gymnasium
import torch

from tankyard import Battle
from tankyard.league import tournament
from tankyard.rl import Frozen, Network, Snapshots, export, load_policy
from tankyard.rules import GUN_TURN_RATE_RADIANS

REWARD_WEIGHTS = {"bullet_damage": 0.04, "survival": 0.02}
# Shots are cheap at first, or it would give up firing before it can aim. In the end a wasted one must hurt.
FIRST_ENERGY_WEIGHT, LAST_ENERGY_WEIGHT = 0.004, 0.022
LEVELS = {"easy": 0.5, "medium": 1, "hard": 2, "expert": 3}  # the robots that it is tried against are new to it
BATTLEFIELDS, ROLLOUT, BATCH = 1024, 32, 2048
FRAME_SKIP = (
    5  # braking takes 4 ticks, and a network without memory that is left at rest forgets which way it was going
)
DISCOUNT, TRACE_DECAY, CLIP, LEARNING_RATE = 0.97, 0.93, 0.2, 1e-3
FIRST_NOISE, LAST_NOISE = 0.6, 0.2  # the exported robot has none, so training must end with little
ACTION_SCALE = torch.tensor([1, 0.7, 0.25, 0.7])  # drive, turn, gun and fire: a wild gun would never hit
# The network's outputs are added to two reflexes: the body keeps the enemy on its right, and the gun follows it.
# Without them it settles for driving in circles, long before it could find out how to dodge or to lead a shot.
REFLEX_INPUTS = "contact0.bearing_cos", "contact0.gun_bearing_sin"
REFLEXES = torch.tensor([[0, -2, 0, 0], [0, 0, 1 / (FRAME_SKIP * GUN_TURN_RATE_RADIANS), 0]])
FINALISTS = 6


def evened(step):
    """A layer's step, made about as long in all its directions: Muon's rule. PyTorch's own Muon is slow on a CPU."""
    if len(step) > len(step.T):
        return evened(step.T).T
    step = step / (step.norm() + 1e-12)
    for _ in range(5):
        square = step @ step.T
        step = torch.addmm(step, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), step, beta=3.4445)
    return step


class Erratic:
    """A sparring partner that reverses at random. The levels and the snapshots have habits that a gun can learn."""

    def __init__(self, names):
        self.names = names

    def __call__(self, observations):
        seen = dict(zip(self.names, torch.from_numpy(observations).T, strict=True))
        keeps_on, lead = torch.rand(2, len(observations))
        is_forward = (seen["velocity"] > 0) == (keeps_on < 0.75)
        is_forward = (is_forward | (seen["room_behind"] < 0.1)) & (seen["room_ahead"] > 0.1)
        drive, side = 2.0 * is_forward - 1, seen["contact0.bearing_sin"].sign()
        inward = (seen["contact0.distance"] - 0.8).clamp(-0.4, 0.4)
        turn = 2 * side * (drive * inward - seen["contact0.bearing_cos"])
        gun = (seen["contact0.gun_bearing_sin"] + 0.7 * lead * seen["contact0.sideways"]) * REFLEXES[1, 2]
        return torch.column_stack([drive, turn, gun, torch.full_like(gun, 0.5)]).numpy()


class Learner:
    """One network gives four outputs for the action, and a fifth for the value of the position."""

    def __init__(self, folder, seed):
        torch.manual_seed(seed)
        pool = Snapshots(folder / "snapshots", LEVELS, keep=30)
        options = {"radar": "lock", "frame_skip": FRAME_SKIP}
        self.envs = gymnasium.make_vec(
            "tankyard/Duel-v0", BATTLEFIELDS, opponent=pool, autoreset_mode="SameStep", **options
        )
        pool.add(Frozen(Erratic(self.envs.observation_names), "erratic"), 2)
        self.seen = torch.from_numpy(self.envs.reset(seed=seed)[0])
        self.reflex_inputs = [self.envs.observation_names.index(name) for name in REFLEX_INPUTS]
        first, second, last = (torch.nn.Linear(*sizes) for sizes in itertools.pairwise([self.seen.shape[1], 62, 62, 5]))
        self.net = torch.nn.Sequential(first, torch.nn.ReLU(inplace=True), second, torch.nn.ReLU(inplace=True), last)
        with torch.no_grad():
            for layer, gain in (first, 2), (second, 1.4), (last, 0.05):
                torch.nn.init.orthogonal_(layer.weight, gain)
            last.bias[3] = 0.8  # born firing, or it would learn only to hide
        self.optimizer = torch.optim.Adam([first.bias, second.bias, *last.parameters()], fused=True)
        self.momenta = [(layer.weight, torch.zeros_like(layer.weight)) for layer in (first, second)]
        self.generation = 0

    @torch.no_grad()
    def play(self, noise):
        """A rollout, with the advantage of each step."""
        steps = []
        for _ in range(ROLLOUT):
            means, values = self.net(self.seen).split(4, dim=1)
            draws = torch.randn(means.shape)
            tried = means + noise * draws
            actions = tried * ACTION_SCALE + self.seen[:, self.reflex_inputs] @ REFLEXES
            seen, rewards, ended = map(torch.from_numpy, self.envs.step(actions.numpy())[:3])
            steps.append((self.seen, tried, draws, values[:, 0], rewards.float(), DISCOUNT * ~ended))
            self.seen = seen
        seen, tried, draws, values, rewards, discounts = map(torch.stack, zip(*steps, strict=True))
        advantages = rewards + discounts * torch.cat([values[1:], self.net(self.seen)[None, :, 4]]) - values
        for step in reversed(range(ROLLOUT - 1)):
            advantages[step] += TRACE_DECAY * discounts[step] * advantages[step + 1]
        scaled = (advantages - advantages.mean()) / advantages.std()
        return [each.flatten(0, 1) for each in (seen, tried, draws.square().sum(2), scaled, values + advantages)]

    def learn(self, rollout, noise, rate):
        """One pass over it. Fresh steps cost less than a second pass would."""
        self.optimizer.param_groups[0]["lr"] = rate
        for rows in torch.randperm(ROLLOUT * BATTLEFIELDS).split(BATCH):
            seen, tried, old_distances, advantages, returns = (each.index_select(0, rows) for each in rollout)
            means, values = self.net(seen).split(4, dim=1)
            ratios = torch.exp((old_distances - ((tried - means) / noise).square().sum(1)) / 2)
            gain = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            # The game clips actions, so far beyond their bounds the noise would try nothing new.
            excess = ((means * ACTION_SCALE).abs() - 1.2).relu().square().mean()
            self.net.zero_grad()
            (0.5 * (values[:, 0] - returns).square().mean() + 0.1 * excess - gain).backward()
            torch.nn.utils.clip_grad_norm_(self.net.parameters(), 1.0)
            self.optimizer.step()
            for weights, momentum in self.momenta:
                weights.data -= 5 * rate * evened(momentum.lerp_(weights.grad, 0.1))

    @torch.no_grad()
    def network(self):
        """What `play` does, without the noise. Two more units in each layer carry the reflexes' inputs, plus 1."""
        first, second, last = self.net[::2]
        ones, picks = torch.ones(2), torch.eye(first.in_features)[self.reflex_inputs]
        layers = [
            (torch.cat([first.weight, picks]), torch.cat([first.bias, ones])),
            (torch.block_diag(second.weight, ones.diag()), torch.cat([second.bias, 0 * ones])),
            (
                torch.column_stack([last.weight[:4] * ACTION_SCALE[:, None], REFLEXES.T]),
                last.bias[:4] * ACTION_SCALE - REFLEXES.sum(0),
            ),
        ]
        return Network([(weights.numpy(), biases.numpy()) for weights, biases in layers], self.envs.interface, "relu")


def train(folder, generations, rollouts, seed):
    learner, checkpoint = Learner(folder, seed), folder / "checkpoint.pickle"
    if checkpoint.exists():
        state, chance = pickle.loads(checkpoint.read_bytes())
        vars(learner).update(state)
        torch.set_rng_state(chance)
    pool = learner.envs.opponent
    while learner.generation < generations:
        progress = learner.generation / generations
        noise = FIRST_NOISE + (LAST_NOISE - FIRST_NOISE) * progress
        thrift = FIRST_ENERGY_WEIGHT + (LAST_ENERGY_WEIGHT - FIRST_ENERGY_WEIGHT) * progress
        learner.envs.reward_weights = REWARD_WEIGHTS | {"energy": thrift}
        for _ in range(rollouts):
            learner.learn(learner.play(noise), noise, LEARNING_RATE * (1 - progress))
        learner.generation += 1

        records, steps = learner.envs.records, learner.generation * rollouts * ROLLOUT * BATTLEFIELDS
        shown = [name for name in dict.fromkeys([*LEVELS, "erratic", list(pool)[-1]]) if name in records]
        rates = ", ".join(f"{name} {records[name].win_rate:.0%}" for name in shown)
        print(f"Generation {learner.generation}, {steps:,} steps. Rounds won: {rates}", flush=True)

        # Past selves grow to about a third of the episodes. With more, it would learn to beat only itself.
        pool.save(learner.network())
        pool.favour_hardest(records, total=4 * progress)
        draft = checkpoint.with_suffix(".draft")  # a stop in mid-write leaves the last checkpoint whole
        draft.write_bytes(pickle.dumps((vars(learner), torch.get_rng_state())))
        draft.replace(checkpoint)


def best_snapshot(folder, rounds, seed):
    snapshots = sorted((folder / "snapshots").iterdir())
    finalists = snapshots[:: -max(1, len(snapshots) // (2 * FINALISTS))][:FINALISTS]  # from the later half
    if len(finalists) == 1:
        return finalists[0]
    result = tournament(finalists, battles=1, rounds=rounds, seed=seed, workers=1)
    print(result)
    return folder / "snapshots" / result.standings[0].name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("self-play"), help="where all of it goes")
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--rollouts", type=int, default=45, help=f"in a generation, of {BATTLEFIELDS * ROLLOUT} steps")
    parser.add_argument("--rounds", type=int, default=200, help="against each bundled robot; a tenth among snapshots")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    torch.set_num_threads(1)  # the network is too small to gain from more
    train(args.folder, args.generations, args.rollouts, args.seed)
    print(f"Training has taken {time.process_time():.0f} s of CPU.")
    best = best_snapshot(args.folder, max(1, args.rounds // 10), args.seed)
    champion = export(load_policy(best), args.folder / "champion")
    for rival in "Hunter", "Sniper", "Surfer":
        ours, theirs = Battle([champion, rival], rounds=args.rounds, seed=args.seed).run().scores
        share = ours.total / max(1, ours.total + theirs.total)
        print(f"{best.name} won {ours.firsts} of {args.rounds} rounds against {rival}, with {share:.0%} of the score.")


if __name__ == "__main__":
    main()
