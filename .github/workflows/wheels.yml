# Builds a wheel for each platform and the sdist, tests them, and attaches them to a tag's release.
name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # One abi3 wheel serves every Python from 3.14 on.
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2014"
      - name: Run the demo with the required packages alone
        run: |
          python -m pip install dist/*.whl
          python examples/profile_table.py
      - name: Test the installed wheel
        if: runner.os != 'Windows'
        run: |
          python -m pip install --group test
          python -m pytest -q
      # The other tests fork, send signals, or need packages that Windows on Arm may lack.
      - name: Test the installed wheel's numerics
        if: runner.os == 'Windows'
        run: |
          python -m pip install pytest hypothesis
          python -m pytest -q tests/test_{kernels,methods,density,published_values}.py
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the sdist and test it
        run: |
          python -m pip install dist/*.tar.gz --group test
          python -m pytest -q
      - uses: actions/upload-artifact@v7
        with:
          name: dist-sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  minimum-versions:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Test with the oldest Rust and the oldest dependencies
        run: |
          rustup toolchain install 1.100 --profile minimal
          RUSTUP_TOOLCHAIN=1.100 make test-minimum

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [wheel, sdist, minimum-versions]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Attach the files to the tag's release
        run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/*
