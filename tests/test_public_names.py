"""The import paths that the docs give are a contract."""

import importlib

import pytest

PUBLIC = {
    "tankyard": "Battle BattleResult Entrant Team Rules Robot AdvancedRobot TankyardError TankyardWarning",
    "tankyard.battle.battle_file": "read_battle_file",
    "tankyard.league": "tournament compare challenge Challenge read_challenge replay_battle stored_results repair "
    "stored_battles stored_robots mark preview read_download Submission",
    "tankyard.replay": "Replay",
    "tankyard.replay.reel": "Reel",
    "tankyard.replay.spectator": "Spectator",
    "tankyard.rl": "Frozen Network PolicyRobot as_robot batch_env export parallel_env",
    "tankyard.rules": "bullet_speed Predictor",
    "tankyard.samples": "BUNDLED",
    "tankyard.viewer.export": "notebook_html write_gif write_html",
    "tankyard.world": "Ball Rover Wall World",
}


@pytest.mark.parametrize("path", PUBLIC)
def test_a_public_module_has_its_names(path):
    module = importlib.import_module(path)
    names = [*PUBLIC[path].split(), *getattr(module, "__all__", ())]
    assert [name for name in names if not hasattr(module, name)] == []


def test_a_star_import_gives_a_script_everything_and_a_robot_no_engine(write):
    script = {}
    exec("from tankyard import *", script)
    code = """
        import sys
        from tankyard import *

        class Star(AdvancedRobot):
            def run(self):
                print(is_near(1, 1), "Battle" in globals(), "tankyard.battle.battle" in sys.modules)
    """
    result = script["Battle"]([write("star.py", code), "Duck"], rounds=1).run()
    assert result.consoles["Star"] == "True False False\n"
