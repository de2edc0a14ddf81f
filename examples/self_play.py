"""Train a duellist against its own past selves, rank those in a tournament, and try the best against real robots.

Needs Stable-Baselines3. Run `python examples/self_play.py`. If it is stopped, the same command goes on from there.
"""

import argparse
import time
from pathlib import Path

import torch
from stable_baselines3 import PPO

from tankyard import Battle
from tankyard.league import tournament
from tankyard.rl import Snapshots, export, load_policy
from tankyard.rl.sb3 import TankVecEnv, load_checkpoint, network_of, save_checkpoint

# Damage counts most, or two good dodgers would just wait for each other to run dry.
REWARD_WEIGHTS = {"bullet_damage": 0.05, "energy": 0.007, "survival": 0.005}
LEVELS = ("easy", "medium", "hard", "expert")  # the robots that it is tried against at the end are new to it
BATTLEFIELDS, ROLLOUT = 256, 32
FINALISTS = 6


def new_model(folder, seed):
    pool = Snapshots(folder / "snapshots", LEVELS, keep=10)
    env = TankVecEnv(
        "tankyard/Duel-v0", BATTLEFIELDS, opponent=pool, radar="lock", frame_skip=4, reward_weights=REWARD_WEIGHTS
    )
    settings = {"n_steps": ROLLOUT, "batch_size": 1024, "n_epochs": 2, "gamma": 0.97, "gae_lambda": 0.9}
    model = PPO("MlpPolicy", env, seed=seed, device="cpu", **settings)
    with torch.no_grad():  # how far it explores in driving, turning, aiming and firing: a wild gun would never hit
        model.policy.log_std[:] = torch.tensor([0.6, 0.6, 0.08, 0.4]).log()
        # It is born pointing its gun at the enemy, by one unit of each layer, and so finds out early that shots pay.
        first, _, second, _ = model.policy.mlp_extractor.policy_net
        first.weight[0] = second.weight[0] = 0
        first.weight[0, env.env.observation_names.index("contact0.aim")], second.weight[0, 0] = 0.5, 1
        model.policy.action_net.weight[2, 0] = model.policy.action_net.bias[3] = 0.5
    return model


def train(folder, generations, rollouts, seed):
    checkpoint, steps = folder / "checkpoint.zip", rollouts * BATTLEFIELDS * ROLLOUT
    model = load_checkpoint(checkpoint) if checkpoint.exists() else new_model(folder, seed)
    game = model.get_env().env
    pool = game.opponent
    for generation in range(model.num_timesteps // steps, generations):
        progress = generation / generations
        model.lr_schedule = lambda _, rate=2e-3 * (1 - progress): rate
        model.learn(steps, reset_num_timesteps=False)

        records = game.records
        shown = [name for name in (*LEVELS, list(pool)[-1]) if name in records]
        rates = ", ".join(f"{name} {records[name].win_rate:.0%}" for name in dict.fromkeys(shown))
        print(f"Generation {generation + 1}, {model.num_timesteps:,} steps. Rounds won: {rates}", flush=True)

        # The curriculum: a level fades as it is mastered, and past selves grow to a third of the episodes.
        pool.save(network_of(model))
        pool.update({name: 1.05 - records[name].win_rate for name in LEVELS if name in records})
        pool["expert"] *= 4  # only its gun punishes a regular course
        pool.favour_hardest(records, total=sum(pool[name] for name in LEVELS) * min(0.5, 2 * progress))
        save_checkpoint(model, checkpoint)


def best_snapshot(folder, rounds, seed):
    snapshots = sorted((folder / "snapshots").iterdir())
    finalists = snapshots[:: -max(1, len(snapshots) // FINALISTS)][:FINALISTS]
    if len(finalists) == 1:
        return finalists[0]
    result = tournament(finalists, battles=1, rounds=rounds, seed=seed, workers=1)
    print(result)
    return folder / "snapshots" / result.standings[0].name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("self-play"), help="where all of it goes")
    parser.add_argument("--generations", type=int, default=18)
    parser.add_argument("--rollouts", type=int, default=48, help=f"in a generation, of {BATTLEFIELDS * ROLLOUT} steps")
    parser.add_argument("--rounds", type=int, default=100, help="against each bundled robot; a tenth among snapshots")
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
