name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default.
          python-version: |
            3.10
            3.13
            3.11
      - name: Supported releases and the downstream suite
        if: github.event_name != 'schedule'
        run: sudo env "PATH=$PATH" .ci/run
      - name: The newest release of the DSL, which may be a pre-release
        if: github.event_name == 'schedule'
        run: sudo env "PATH=$PATH" .ci/run newest

  every-release:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Each supported release as if it were unknown, and with the plan of the one before it
        run: tools/test.sh all -- --slow -k test_unknown_releases

  pull-requests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: The topics on upstream's main, with upstream's own tests
        run: |
          export UPSTREAM_CHECKOUT="$RUNNER_TEMP/cutlass"
          git clone --depth 1 https://github.com/NVIDIA/cutlass "$UPSTREAM_CHECKOUT"
          release=$(grep -oP '^nvidia-cutlass-dsl==\K\S+' "$UPSTREAM_CHECKOUT/python/CuTeDSL/requirements.txt")
          tools/test.sh --full "$release" -- tests/tools

  examples:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: NVIDIA's examples, traced with the package on and off
        run: |
          export UPSTREAM_CHECKOUT="$RUNNER_TEMP/cutlass"
          git clone --depth 1 https://github.com/NVIDIA/cutlass "$UPSTREAM_CHECKOUT"
          tools/test.sh downstream -- -k test_nvidias_examples
