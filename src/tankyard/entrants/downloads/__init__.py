"""A class's download: whose each file is, and which of a student's files is her robot. No robot's code is run."""
