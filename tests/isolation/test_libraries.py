"""Ordinary libraries work in the sandbox, quietly, and leave nothing in the robot's data."""

import importlib.util
import os
import textwrap

import pytest

from tankyard import Battle, Entrant, Rules

USES = {
    "asyncio": """
        import asyncio
        async def think(): return await asyncio.to_thread(int, await asyncio.sleep(0.001, "42"))
        print(asyncio.run(think()))
    """,
    "tempfile": """
        import tempfile
        with tempfile.NamedTemporaryFile("w", delete=False) as left: left.write("42")
        print(open(left.name).read())
    """,
    "psutil": "import psutil; print(42 * (psutil.virtual_memory().total > psutil.Process().memory_info().rss))",
    "numba": "import numba; print(numba.njit(cache=True)(double)(21))",
    "sklearn": """
        from sklearn import cluster, ensemble, neighbors
        cluster.KMeans(2).fit([[0], [1], [5]]); neighbors.KNeighborsRegressor(1).fit([[0]], [0]).predict([[1]])
        print(int(ensemble.RandomForestRegressor(3, n_jobs=2).fit([[0], [1]], [42, 42]).predict([[0]])[0]))
    """,
    "matplotlib": """
        import io, matplotlib.pyplot as plt
        plt.plot([1, 2]); plt.title("wins"); plt.savefig(io.BytesIO()); print(42)
    """,
    "torch": """
        import io, torch
        net = torch.nn.Linear(2, 1); learner = torch.optim.Adam(net.parameters())
        net(torch.ones(2)).backward(); learner.step()
        torch.save(net.state_dict(), saved := io.BytesIO()); saved.seek(0); print(21 * len(torch.load(saved)))
    """,
    "onnxruntime": """
        import numpy, onnxruntime, onnxruntime.datasets
        session = onnxruntime.InferenceSession(onnxruntime.datasets.get_example("mul_1.onnx"))
        print(7 * int(session.run(None, {"X": numpy.ones((3, 2), "f")})[0].max()))
    """,
    "stable_baselines3": """
        import stable_baselines3 as sb3
        for kind, size in (sb3.SAC, 3), (sb3.DQN, 4):
            kind.load(os.path.join(os.path.dirname(__file__), kind.__name__)).predict([0.0] * size)
        print(42)
    """,
}


@pytest.mark.parametrize("library", USES)
def test_a_library_works_confined(write, tmp_path, library):
    if not importlib.util.find_spec(library):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{library} is not installed")
    head = "import os, tankyard\ndef double(x): return 2 * x\nclass Subject(tankyard.Robot): pass\n"
    folder = write("mine/robot.py", head + textwrap.dedent(USES[library])).parent
    if library == "stable_baselines3":
        import stable_baselines3 as sb3

        sb3.SAC("MlpPolicy", "Pendulum-v1").save(folder / "SAC")
        sb3.DQN("MlpPolicy", "CartPole-v1").save(folder / "DQN")
    robot = Entrant(folder, data_dir=tmp_path / "data")
    result = Battle([robot, "Duck"], rounds=1, rules=Rules(inactivity_time=0), time_limit=0.03).run()
    assert (result.consoles["Subject"], list((tmp_path / "data").iterdir())) == ("42\n", [])


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_compiling_in_mid_round_costs_no_tick(subject, isolation):
    code = """
        import numpy
        self.execute()
        import numba
        self.execute()
        print(numba.njit(lambda x: numpy.sort(x).sum())(numpy.ones(3)), self.time)
        self.execute()
        while True: pass
    """
    battle = Battle([subject(code), "Duck"], rounds=1, isolation=isolation, time_limit=0.03)
    result = battle.run()
    assert result.consoles["Subject"].startswith("3.0 2\n") and result.missed_ticks["Subject"] == 31


def test_one_robots_scratch_folder_is_closed_to_another(subject):
    code = """
        import tempfile
        try: os.listdir(os.path.dirname(os.path.dirname(tempfile.gettempdir())))
        except PermissionError: print(tempfile.gettempdir())
    """
    robot = subject(code)
    folders = {text.strip() for text in Battle([robot, robot], rounds=1).run().consoles.values()}
    assert len(folders) == 2 and all(folder and not os.path.exists(folder) for folder in folders)  # noqa: PTH110
