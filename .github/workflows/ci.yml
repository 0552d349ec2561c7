# Tests every push on three systems. A tag such as v1.2.3 also publishes the tested binaries.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  CARGO_TERM_COLOR: always

jobs:
  test:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    container:
      image: ${{ matrix.image }}
      options: --init
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          # In an older system's image, since a binary needs at least the glibc that it was built on.
          - { system: linux-x86_64, runner: ubuntu-24.04, image: "buildpack-deps:jammy" }
          - { system: linux-aarch64, runner: ubuntu-24.04-arm, image: "buildpack-deps:jammy" }
          - { system: macos-aarch64, runner: macos-15 }
          - { system: macos-x86_64, runner: macos-15-intel }
          - { system: windows-x86_64, runner: windows-2025, suffix: .exe }
    env:
      BINARY: tabtape${{ matrix.suffix }}
      NAME: tabtape-${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install rustup in the image
        if: matrix.image
        run: |
          curl --proto =https --silent --fail https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked
      - run: cargo build --locked --release
      - name: Run the suites from an empty folder
        run: |
          mkdir "$RUNNER_TEMP/empty"
          cd "$RUNNER_TEMP/empty"
          "$GITHUB_WORKSPACE/target/release/$BINARY" check
      - name: Pack the binary
        run: |
          mkdir dist
          cp "target/release/$BINARY" LICENSE dist
          cd dist
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "$NAME.zip" "$BINARY" LICENSE
          else
            tar -czf "$NAME.tar.gz" "$BINARY" LICENSE
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist/${{ env.NAME }}.*
          if-no-files-found: error

  clients:
    name: linters and real clients
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # One check reads the first release's cassettes.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - name: Let the coding agents and Chromium run in namespaces of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  release:
    if: github.ref_type == 'tag'
    needs: [test, clients]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Refuse a tag that is not the binary's version
        run: |
          tar -xzf tabtape-linux-x86_64.tar.gz tabtape
          test "$(./tabtape --version)" = "tabtape ${GITHUB_REF_NAME#v}"
      - run: sha256sum tabtape-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes tabtape-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
