#!/usr/bin/env bash
# Builds the kernel tests for another processor, and runs them under QEMU.
# That is the one named (aarch64 or x86_64), or else the one that this machine is not.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(uname -m)" = aarch64 ]; then other=x86_64; else other=aarch64; fi
processor=${1:-$other}
if [ "$processor" = aarch64 ]; then architecture=arm64; else architecture=amd64; fi
build=$PWD/build/$processor

scripts/need.sh "cross-$processor"
if [ scripts/sysroot.sh -nt "$build/sysroot/.ready" ]; then
  scripts/sysroot.sh "$architecture" "$build/sysroot"
  touch "$build/sysroot/.ready"
fi
[ -f "$build/build.ninja" ] || cmake -S . -B "$build" -G Ninja --log-level=WARNING \
  --toolchain cmake/cross_toolchain.cmake -DSTOKER_PROCESSOR="$processor" \
  -DSTOKER_SYSROOT="$build/sysroot" -DSTOKER_TESTS=ON -DSTOKER_WERROR=ON -DSTOKER_CUDA=OFF
cmake --build "$build" --target kernel_tests
ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)"
