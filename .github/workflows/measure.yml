# Builds cordon on GitHub's runners, probes them, measures the agents and uploads the evidence.
# It needs no secret. actionlint accepts this file, but it has never been run.
name: measure

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # On Ubuntu, scripts/install installs the packages that the build needs.
      - name: Install the programs that the agents' own sandboxes use
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y bubblewrap socat strace

      - name: Build on Ubuntu
        if: runner.os == 'Linux'
        run: scripts/install "$HOME/.local"

      # The scripts need a newer bash than macOS has.
      - name: Build on macOS
        if: runner.os == 'macOS'
        run: |
          brew install meson pkgconf jansson libyaml libsodium libevent openssl@3
          PKG_CONFIG_PATH=$(brew --prefix openssl@3)/lib/pkgconfig \
            meson setup build --prefix "$HOME/.local" -Dtests=disabled -Dmanuals=disabled
          meson install -C build

      # cordon refuses a program that others can change, as they can in the runner's tool cache.
      - name: Install the agents
        run: |
          install -m 755 "$(command -v node)" "$HOME/.local/bin/node"
          npm install --global --prefix "$HOME/.local" @openai/codex @anthropic-ai/claude-code
          chmod -R go-w "$HOME/.local"
          echo "$HOME/.local/bin" >>"$GITHUB_PATH"
          mkdir "$RUNNER_TEMP/evidence"

      - name: Probe
        run: cordon probe

      # Exit code 1 is a finding, such as an agent that does not work in some sandbox.
      - name: Measure
        run: cordon measure || [ $? -eq 1 ]

      - name: Export
        if: ${{ !cancelled() }}
        working-directory: ${{ runner.temp }}/evidence
        run: |
          cordon export -o evidence.jsonl
          cordon verify evidence.jsonl
          cordon matrix --format html >matrix.html
          cordon matrix --format markdown >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence-${{ matrix.os }}
          path: ${{ runner.temp }}/evidence
          if-no-files-found: error
