from battle.slow_robot import SLOW, play
from playwright.sync_api import expect
from viewer.watching import expect_at

from tankyard.viewer.export import write_html


def test_the_worst_turn_is_shown_beside_the_allowance_and_is_a_click_away(write, tmp_path, tab, confinement):
    times = play(write("slow.py", SLOW), record=tmp_path / "a.replay", times=True).times["Slow"]
    write_html(tmp_path / "a.replay", tmp_path / "a.html")
    tab.goto((tmp_path / "a.html").as_uri())
    expect(tab.locator(".times tbody th")).to_have_text(["Slow", "Hunter"])
    mean, worst, allowed, _ = tab.locator(".times tbody tr").first.locator("td").all_inner_texts()
    assert (
        abs(float(mean.removeprefix("≈")) - 1000 * times.mean) < 0.001 and abs(float(worst) - 1000 * times.worst) < 0.01
    )
    assert allowed == "100"
    tab.get_by_title("Go to its slowest turn").first.click()
    expect_at(tab, 2, 17)
