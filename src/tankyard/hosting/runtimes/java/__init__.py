"""Unmodified Java Robocode robots.

In the engine's process, `packages` reads jars and classes as data, `installation` finds Java and Robocode, and `host`
starts and times the robot's process. There, `loader` builds a Python robot that passes everything on to the Java one.
"""
