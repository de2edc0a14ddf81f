"""Where a robot runs: in this process, in its own, or confined; and its clock, console and data folder."""
