"""Battles, played in other processes: the fair queue behind Run, and the work that goes on in the background."""
