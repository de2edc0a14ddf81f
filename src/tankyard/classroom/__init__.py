"""The class server, `tankyard serve`: students write, run and enter robots with nothing but a browser."""
