"""Entrants, rounds and results: it joins the engine to hosted robots."""
