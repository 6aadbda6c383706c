#!/usr/bin/env bash
# use_from_c.sh PREFIX: builds and runs an outside project against what `cmake --install` put there,
# through CMake and through pkg-config.
set -euo pipefail
prefix=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
cp "$root/tests/packaging/outside/CMakeLists.txt" "$root/examples/train.c" .
mkdir -p photos/grey
{ echo "P6 32 32 255" && printf 'x%.0s' {1..3072}; } > photos/grey/x.ppm

cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" > /dev/null
cmake --build build
read -ra flags <<< "$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs stoker)"
"${CC:-cc}" train.c "${flags[@]}" -Wl,-rpath,"$prefix/lib" -o train

# Each value is 120, so the mean is that of (120 - mean) / std over the channels.
for program in build/train ./train; do
  readelf -d $program | grep -E 'NEEDED.*\[libstoker\.so\.[0-9]+\]'
  $program photos 1 | grep '^64 images, mean 0\.0964.*x\.ppm with label 0$'
done
"$prefix/bin/stoker" graph train --data photos > /dev/null
