"""The processes that play a league's battles, on this machine or a cluster."""
