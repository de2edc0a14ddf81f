"""The import paths that the docs give are a contract."""

import importlib

import pytest

PUBLIC = {
    "tankyard": "Battle BattleResult Entrant Team Rules Robot AdvancedRobot TankyardError TankyardWarning",
    "tankyard.battle.battle_file": "read_battle_file",
    "tankyard.league": "tournament compare challenge Challenge read_challenge replay_battle stored_results repair",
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
