"""Tune three of Surfer's numbers with Optuna (`pip install optuna`), and then check that the gain is real.

For your own robot, set ROBOT to its file, and read the numbers there as `self.params["distance"]`. A mistyped
name then stops the search with the robot's file and line, as any other error of the robot's does. The check at the end
needs the old numbers too: give them to an `Entrant`, in place of the bare ROBOT.
"""

import optuna

from tankyard import Entrant
from tankyard.league import Challenge, challenge, compare

ROBOT = "Surfer"
OPPONENTS = ["Sniper", "Brawler", "Rammer"]


def tune(trials=30, battles=4, rounds=10, **options):
    """The best parameters found. Every trial gets the same seeds, so that luck changes little between them."""
    course = Challenge("Tuning", {"Opponents": [[name] for name in OPPONENTS]}, rounds=rounds)

    def score(trial):
        params = {
            "distance": trial.suggest_float("distance", 200, 700),
            "power": trial.suggest_float("power", 0.5, 3),
            "aim_decay": trial.suggest_float("aim_decay", 0.8, 1),
        }
        return challenge(course, Entrant(ROBOT, params=params), battles=battles, seed=1, **options).score

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1))
    study.optimize(score, n_trials=trials)
    return study.best_params


if __name__ == "__main__":
    best = tune(db="tuning.db")  # run it again, and finished trials cost nothing
    print(best)
    # The best of many trials was also lucky with their seeds, so judge it on others.
    tuned = Entrant(ROBOT, name="Tuned", params=best)
    print(compare(tuned, ROBOT, against=OPPONENTS, rounds=10, max_battles=1000, seed=2, db="tuning.db"))
