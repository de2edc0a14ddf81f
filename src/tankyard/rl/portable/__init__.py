"""What a policy sees and does, in plain Python: the environments compile it, and a robot runs it as it is.

An exported robot carries a copy of this package, so it keeps the observations that it was trained on. That is why
these modules import each other relatively, and otherwise only NumPy and what any robot may import from tankyard.
"""
