"""The compiled core: closed-form paths, their exact impacts, and the queue of what happens next.

Points and vectors are complex numbers, x + iy. Nothing here knows of refreshes: the state changes only at events,
which is why an outcome cannot depend on how time is cut up.
"""
