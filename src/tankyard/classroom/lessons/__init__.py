"""The lessons: a Markdown file for each, whose last block of code is its starter, and the goals in `course.py`."""
