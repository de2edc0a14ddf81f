"""Unmodified Java Robocode robots.

In the engine's process, `runtime` is the way in: `jars` reads jars and classes as data, and `installation` finds Java
and Robocode. In the robot's process, `loader` builds a Python robot that passes everything on to the Java one.
"""
