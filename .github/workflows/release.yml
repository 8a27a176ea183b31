# A tag such as v0.1.0 builds the wheel and a .deb for each Debian, tries them on bare systems, and drafts a release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/package manylinux
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: build/dist/*.whl

  deb:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        release: [12, 13]
    container: debian:${{ matrix.release }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package deb
      - name: Install and try it
        run: |
          apt-get install -y --no-install-recommends ./build/dist/*.deb
          dagcast conform --scheduler eager --cases 1
          for deb in build/dist/*.deb; do mv "$deb" "${deb%.deb}_debian${{ matrix.release }}.deb"; done
      - uses: actions/upload-artifact@v4
        with:
          name: deb-${{ matrix.release }}
          path: build/dist/*.deb

  try-wheel:
    needs: wheel
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - {image: "almalinux:8", python: python3.11, install: dnf install -y python3.11}
          - {image: "almalinux:9", python: python3.12, install: dnf install -y python3.12}
          - {image: "debian:12", python: python3, install: apt-get update && apt-get install -y python3-venv}
          - {image: "debian:13", python: python3, install: apt-get update && apt-get install -y python3-venv}
    container: ${{ matrix.image }}
    steps:
      - run: ${{ matrix.install }}
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: wheel
      - run: scripts/try-wheel ./*.whl ${{ matrix.python }}

  draft:
    if: github.ref_type == 'tag'
    needs: [deb, try-wheel]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Check that the tag names the version that was built
        run: ls dagcast-"${GITHUB_REF_NAME#v}"-*.whl
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes "See CHANGELOG.md." ./*.whl ./*.deb
