# For .github/workflows/ in a repository that holds dagcast, a study and its baseline. Four jobs share the runs, and a
# fifth merges them and fails if a makespan or an energy has clearly grown by more than 2%.
#
# To accept a change, copy the results.csv of the "study" artifact over baseline.csv.
name: study
on: [push, pull_request]

env:
  STUDY: examples/studies/gpu-memory.yaml

jobs:
  shard:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - run: scripts/build dagcast
      - run: build/bin/dagcast study "$STUDY" --out part --shard ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: part-${{ matrix.shard }}
          path: part

  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          pattern: part-*
          path: parts
          merge-multiple: true
      - run: scripts/build dagcast
      - run: >
          build/bin/dagcast study "$STUDY" --out study --merge parts
          --check baseline.csv --tolerance 2% --junit study/junit.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: study
          path: study
