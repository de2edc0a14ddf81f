"""The pages and their routes. Each route names a rule from `access.py`."""
