"""Train a duellist with PPO, export it as a robot, and try it in real battles.

Needs Stable-Baselines3. Run `python examples/train_ppo.py`, then `tankyard battle champion Spinner --watch`.
"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

from tankyard import Battle
from tankyard.rl import export
from tankyard.rl.sb3 import TankVecEnv, network_of

SCORE_PARTS = ("survival", "last_survivor", "bullet_damage", "bullet_bonus", "ram_damage", "ram_bonus")
# Scaled down for the value network. Damage counts most, or the agent learns just to dodge until its rival runs dry.
REWARD_WEIGHTS = dict.fromkeys(SCORE_PARTS, 0.01) | {"bullet_damage": 0.05, "energy": 0.005}


class Progress(BaseCallback):
    """After each rollout, notes the share of its rounds that the agent won."""

    def __init__(self):
        super().__init__()
        self.rows, self.wins, self.began = [], [], time.perf_counter()

    def _on_step(self):
        self.wins += [self.locals["infos"][index]["win"] > 0 for index in np.flatnonzero(self.locals["dones"])]
        return True

    def _on_rollout_end(self):
        if len(self.wins) >= 250:
            seconds, won = time.perf_counter() - self.began, np.mean(self.wins)
            self.rows.append({"steps": self.num_timesteps, "seconds": round(seconds, 1), "won": round(won, 3)})
            self.wins = []
            print(f"{self.num_timesteps:>10,} steps {seconds:5.0f} s   won {won:4.0%} of training rounds", flush=True)


def train(steps, seed):
    # The compiled opponents are all that it meets: the robots that it is tried against are new to it.
    env = TankVecEnv(
        "tankyard/Duel-v0", 256, opponent="mixed", radar="lock", frame_skip=4, reward_weights=REWARD_WEIGHTS
    )
    model = PPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=1024,
        n_epochs=3,
        learning_rate=lambda remaining: 2e-3 * max(remaining, 0),  # the last rollout may overshoot
        gamma=0.98,
        gae_lambda=0.9,
        policy_kwargs={"log_std_init": -0.7},
        seed=seed,
        device="cpu",
    )
    progress = Progress()
    model.learn(steps, progress)
    return network_of(model, env.interface), progress.rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("champion"), help="where the robot goes")
    parser.add_argument("--steps", type=int, default=2_500_000)
    parser.add_argument("--rounds", type=int, default=200, help="against each bundled robot")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    torch.set_num_threads(1)  # the network is too small to gain from more
    wall, cpu = time.perf_counter(), time.process_time()
    network, curve = train(args.steps, args.seed)
    print(f"Trained in {time.perf_counter() - wall:.0f} s, with {time.process_time() - cpu:.0f} s of CPU.")

    export(network, args.folder)
    with (args.folder / "learning-curve.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["steps", "seconds", "won"])
        writer.writeheader()
        writer.writerows(curve)
    for rival in "Starter", "Spinner":
        result = Battle([args.folder, rival], rounds=args.rounds, seed=args.seed).run()
        print(f"{args.folder} won {result.scores[0].firsts} of {args.rounds} rounds against {rival}.")


if __name__ == "__main__":
    main()
