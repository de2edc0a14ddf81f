"""All that the server keeps, in one SQLite file. Nothing here knows of HTTP, or runs a robot."""
