"""The sandbox: Landlock, seccomp and a supervisor."""
