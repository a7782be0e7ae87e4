name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.steps }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", steps: lint docs install }
          - { python: "3.11", steps: tests }
          - { python: "3.10", steps: older }
    runs-on: ubuntu-latest
    container: python:${{ matrix.python }}-bookworm
    env:
      # The public data's terms keep it out of the repository, so those tests skip here.
      GINI_FRAME_REQUIRE_DATA: "0"
    steps:
      - uses: actions/checkout@v4
      # The checkout belongs to the runner's user, and the container runs as root.
      - run: git config --global --add safe.directory "*"
      - run: .ci/run ${{ matrix.steps }}
