# The README's two commands, on the systems that .ci/run cannot reach.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, ubuntu-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      CI: "" # as on a user's machine, tests that need Chromium, Robocode or the sandbox are skipped without them
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python run battle Surfer Sniper Brawler # without --watch, which waits for a browser
      - run: python run test
