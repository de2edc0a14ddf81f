"""What can be entered: its types, finding it, naming it, and a snapshot of it."""
