"""What recording costs, how fast the page opens and seeks, and how well a live battle keeps time."""

import random
import shutil
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

from tankyard import Battle, Rules
from tankyard.replay import Replay
from tankyard.replay.recorder import TICKS_PER_SECOND
from tankyard.replay.reel import Reel
from tankyard.viewer.live import Broadcast, BroadcastStopped
from tankyard.viewer.server import Viewer

STRIDER, ORBITER = (Path(__file__).parent / "twins" / name for name in ("strider.py", "orbiter.py"))
MELEE = {"entrants": [STRIDER, ORBITER] * 5, "rules": Rules(1000, 1000)}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
PACING_SECONDS = 60

# Milliseconds from asking for a tick until the canvas has drawn it.
SEEK = """async (position) => {
    const { player } = tankyard, drawn = document.getElementById("field").dataset, began = performance.now();
    player.pause();
    player.seek(position);
    do await new Promise(requestAnimationFrame);
    while (drawn.tick != player.tick || drawn.round != player.round.number);
    return performance.now() - began;
}"""


def recording(label, path, repeats, isolation="none", **settings):
    best = {None: float("inf"), path: float("inf")}
    for _ in range(repeats):
        for record in best:
            battle = Battle(**settings, seed=1, isolation=isolation, time_limit=None, record=record)
            began = time.perf_counter()
            battle.run()
            best[record] = min(best[record], time.perf_counter() - began)
    with Replay(path) as replay:
        size = path.stat().st_size / replay.tick_count
        target = " (target 25)" if len(replay.names) == 2 else ""
    print(f"{label:<26} adds {best[path] / best[None] - 1:4.0%} (target 30%), {size:5.1f} bytes a tick{target}")


def opening(label, path, browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    began = time.perf_counter()
    with Reel.open(path) as reel, Viewer() as viewer:
        viewer.show(reel)
        page.goto(viewer.url)
        page.wait_for_selector("#field[data-tick]")
        opened = time.perf_counter() - began
        ticks, chance = page.evaluate("() => tankyard.reel.length"), random.Random(1)
        seeks = [page.evaluate(SEEK, chance.randrange(ticks)) for _ in range(30)]
        held = page.evaluate("() => tankyard.reel.held")
    page.close()
    print(
        f"{label:<26} opens in {opened:.2f} s (target 2); seeks in {statistics.median(seeks):.0f} ms, "
        f"at worst {max(seeks):.0f} (target 100); holds {held:,} of {ticks:,} ticks"
    )


def pacing(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    with Viewer() as viewer:
        broadcast = Broadcast(viewer, on_start=lambda: None)

        def play():
            with suppress(BroadcastStopped):
                Battle([ORBITER, "Surfer"], rounds=100, seed=1, isolation="none").run(spectators=[broadcast])

        player = threading.Thread(target=play)
        player.start()
        page.goto(viewer.url)
        page.wait_for_function("() => window.tankyard?.player.position > 15")
        look = "() => [performance.now() / 1000, tankyard.player.position]"
        began, first = page.evaluate(look)
        time.sleep(PACING_SECONDS)
        ended, last = page.evaluate(look)
        broadcast.stop()
        player.join()
    broadcast.discard()
    error = (last - first) / (ended - began) / TICKS_PER_SECOND - 1
    print(f"{'Live, as the page shows it':<26} is off by {error:+.3%} after {PACING_SECONDS} s (target 0.5%)")


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        duel, melee = Path(folder, "duel"), Path(folder, "melee")
        recording("Strider duel", duel, 15, entrants=[STRIDER] * 2, rounds=35)
        recording("Strider duel, confined", duel, 3, "sandbox", entrants=[STRIDER] * 2, rounds=35)
        recording("Orbiter duel", duel, 3, entrants=[ORBITER] * 2, rounds=35)
        recording("Surfer against Sniper", duel, 2, entrants=["Surfer", "Sniper"], rounds=2)
        recording("Melee of ten", melee, 2, rounds=35, **MELEE)
        Battle([STRIDER] * 2, rounds=1000, seed=1, isolation="none", record=duel).run()

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        opening("35 rounds of ten", melee, browser)
        opening("1,000 duel rounds", duel, browser)
        pacing(browser)


if __name__ == "__main__":
    main()
