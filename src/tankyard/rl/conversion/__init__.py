"""From a policy as PyTorch or Stable-Baselines3 holds it, with its environment's wrappers, to one that a robot runs."""
