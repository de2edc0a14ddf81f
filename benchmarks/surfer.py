"""Surfer's share of the score against each other bundled robot that fights alone, and how fast those battles run."""

import time

from tankyard import Battle

OPPONENTS = ("Duck", "Starter", "Spinner", "Perimeter", "Rammer", "Hunter", "Sniper", "Brawler")
SEEDS = range(1, 11)
ROUNDS = 35
TARGET = 0.8


def main() -> None:
    Battle(["Surfer", "Duck"], rounds=1).run()  # compiles the engine, if that is still to do
    print(f"{len(SEEDS)} battles of {ROUNDS} rounds against each. Target: {TARGET:.0%} of the score in every battle.")
    print(f"{'opponent':10} {'mean':>6} {'worst':>6} {'ticks per CPU second':>21}")
    for opponent in OPPONENTS:
        started = time.process_time()
        results = [Battle(["Surfer", opponent], rounds=ROUNDS, seed=seed).run() for seed in SEEDS]
        speed = sum(result.ticks for result in results) / (time.process_time() - started)
        shares = [result.scores[0].total / sum(score.total for score in result.scores) for result in results]
        verdict = "met" if min(shares) >= TARGET else "MISSED"
        print(f"{opponent:10} {sum(shares) / len(shares):6.1%} {min(shares):6.1%} {speed:21,.0f}  {verdict}")


if __name__ == "__main__":
    main()
