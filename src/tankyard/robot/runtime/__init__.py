"""What stands behind the calls that an author sees: the event loop, and the robot's end of the mailbox."""
