name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  CARGO_TERM_COLOR: always

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # `cargo xtask released` reads the manual of the released commit.
          fetch-depth: 0

      - name: Install Rust
        run: |
          rustup toolchain install 1.85 --profile minimal
          rustup toolchain install 1.96.0 --profile minimal --component clippy,rustfmt
          rustup default 1.96.0
          rustup target add thumbv6m-none-eabi thumbv7em-none-eabihf \
            riscv32imac-unknown-none-elf wasm32-unknown-unknown

      - uses: Swatinem/rust-cache@v2

      - name: Install tools
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends nginx qemu-system-arm
          sudo apt-get install --yes --no-install-recommends libfaketime
          echo "FAKETIME_LIBRARY=$(dpkg --listfiles libfaketime | grep /libfaketime.so.1)" >> "$GITHUB_ENV"
          for server in valkey redis; do
            conda create --quiet --yes --prefix "$RUNNER_TEMP/$server" --override-channels -c conda-forge "$server-server"
            ln -s "$RUNNER_TEMP/$server/bin/$server-server" "$HOME/.cargo/bin"
          done
          cargo install --debug "wasm-bindgen-cli@$(cargo pkgid wasm-bindgen | sed 's/.*@//')"
          cargo install --debug --locked cargo-deny@0.19.0
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"

      - run: cargo xtask ci
