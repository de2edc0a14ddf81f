"""Running against the wall clock. Nothing here depends on how busy the machine is."""

import math
import queue
import threading
import time

import pytest
from world.support import mixed_scene

from tankyard.world import Ball, Rover, World, WorldError


def test_a_run_ends_at_the_moment_of_rest_and_is_never_ahead_of_the_clock():
    world = World(width=20, height=20)
    rover = world.add(Rover(x=1, y=1, heading=90, speed=5 / 6))
    rover.move(5)
    began, leads = time.monotonic(), []
    world.run(refresh=0.02, speed=20, on_refresh=lambda w: leads.append(w.time - 20 * (time.monotonic() - began)))
    assert (rover.x, world.time, world.running) == (6, 6, False)
    assert max(leads) <= 0


def test_a_late_refresh_is_caught_up_without_error():
    world, times = mixed_scene(1, 20), []

    def dawdle(world):
        times.append(world.time)
        time.sleep(0.2 if len(times) == 1 else 0)

    world.run(6, refresh=0.005, speed=10, on_refresh=dawdle)
    twin = mixed_scene(1, 20)
    twin.advance(6)
    assert times[1] >= min(times[0] + 2, 6)
    assert (world.time, world.poses().tolist()) == (6, twin.poses().tolist())


def test_another_thread_can_command_pause_resume_and_stop():
    world, refreshes = World(20, 20), queue.Queue()
    rover = world.add(Rover(1, 1, 90))
    settings = {"refresh": 0.005, "speed": 20, "on_refresh": refreshes.put}
    runner = threading.Thread(target=world.run, args=[math.inf], kwargs=settings, daemon=True)
    runner.start()
    refreshes.get(timeout=30)
    with pytest.raises(WorldError, match="running already"):
        world.run()
    world.pause()
    paused_at, move = world.time, rover.move(3)
    for _ in range(refreshes.qsize() + 10):
        refreshes.get(timeout=30)
    assert (world.paused, world.time, rover.x) == (True, paused_at, 1)
    world.resume()
    while not move.done:
        refreshes.get(timeout=30)
    world.stop()
    runner.join(30)
    assert (rover.x, move.end_time, runner.is_alive()) == (4, paused_at + 3, False)


def test_a_run_waits_for_spin_and_timers():
    world = World(20, 20)
    world.add(Ball(5, 5, rotation_speed=90, spin_friction=30))
    world.run(speed=math.inf, refresh=0.7)
    assert world.time == 3
    world.after(2, lambda: None)
    world.run(speed=math.inf, refresh=0.7)
    assert world.time == 5
