#!/bin/sh
# Runs the benchmark's kernels at a tiny size, at each vector width, for their results alone.
set -eu
build=$PWD
cd "$(dirname "$0")/../.."
exec "$build/bench-kernels" --columns emu,baseline,avx2,avx512 --scale 0.01 --repetitions 1
