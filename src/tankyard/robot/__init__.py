"""What an author sees: the robot classes, the events and the event loop. It needs the standard library only."""
