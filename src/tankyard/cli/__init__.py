"""The `tankyard` command. Each module parses, calls and prints, and imports the rest only when it runs."""
