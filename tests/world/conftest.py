from browsing import chromium, serve, tab  # noqa: F401
