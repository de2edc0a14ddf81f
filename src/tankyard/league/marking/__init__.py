"""Marking a class: each student against the same opponents, with a spreadsheet and a page for each."""
