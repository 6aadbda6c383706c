#!/usr/bin/env bash
# Fills dist/ with one self-contained wheel, and dist/tests with what checking it offline needs.
# Does nothing, and needs no tools, if dist/ was made from these sources.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
python=${PYTHON:-python3}
versions=${WHEEL_PYTHONS:-3.11 3.12} # NumPy and Pillow take 24 MB for each
work=$PWD/build/wheel
objects=build/wheel-objects # as deep as build/release, so that ccache serves both
tools=$work/tools
libraries=$work/libraries

# By content, because a copy to another machine loses the times.
digest_of_sources() {
  {
    echo "$versions"
    find CMakeLists.txt LICENSE pyproject.toml scripts/{notices.py,stubs.py,wheel.sh} \
      cli cmake include python src -type f \
      ! -name '*.so' ! -name '*.so.*' ! -name '*.pyc' \
      ! -path 'python/stoker/bin/*' ! -path 'python/stoker/cmake/*' \
      ! -path 'python/stoker/include/*' ! -path 'python/stoker/pkgconfig/*' \
      -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
  } | sha256sum
}

# The libraries are conda-forge's, which come with their licences. Debian's libtiff would bring
# libjbig, which is under the GPL.
fetch_tools() {
  scripts/need.sh build
  command -v micromamba > /dev/null || {
    echo "The wheel's libraries come from conda-forge: install micromamba, and try again" >&2
    exit 1
  }
  [ -d "$libraries/conda-meta" ] || micromamba create -y -q -p "$libraries" -c conda-forge \
    giflib jansson libjpeg-turbo liblzma-devel libpng libtiff libwebp-base xxhash zlib
  [ -x "$tools/bin/pip" ] || "$python" -m venv "$tools"
  "$tools/bin/pip" install -q 'auditwheel>=6.5' numpy patchelf scikit-build-core wheel
}

compile() {
  CMAKE_PREFIX_PATH=$libraries "$tools/bin/pip" wheel -q --no-deps --no-build-isolation \
    -w "$work/plain" --config-settings build-dir=$objects .
  compgen -G "$objects/*.fatbin" > /dev/null ||
    echo "Without nvcc, this wheel has no kernels for a real GPU" >&2
}

bundle() {
  PATH=$tools/bin:$PATH AUDITWHEEL_LD_LIBRARY_PATH=$libraries/lib \
    auditwheel repair -w "$work/bundled" "$work"/plain/*.whl 2> "$work/repair.log" ||
    { cat "$work/repair.log" >&2 && exit 1; }
  "$tools/bin/wheel" unpack -d "$work/unpacked" "$work"/bundled/*.whl > /dev/null
  "$tools/bin/python" scripts/notices.py add "$work"/unpacked/* "$libraries"
  mkdir "$work/dist"
  "$tools/bin/wheel" pack -d "$work/dist" "$work"/unpacked/* > /dev/null
}

check() {
  "$tools/bin/python" scripts/notices.py check "$work"/dist/*.whl
  if [ -n "$(find "$work/dist" -size +15000000c)" ]; then
    echo "The wheel has grown beyond 15 MB" >&2
    exit 1
  fi
}

fetch_test_packages() {
  for version in $versions; do
    "$tools/bin/pip" download -q --only-binary :all: --python-version "$version" \
      -d "$work/dist/tests" -r requirements-test.txt
  done
}

digest=$(digest_of_sources)
[ "$digest" != "$(cat dist/sources.sha256 2> /dev/null)" ] || exit 0

echo "Building the wheel: dist/ has none of these sources" >&2
rm -rf "$work"/{plain,bundled,unpacked,dist}
fetch_tools
compile
bundle
check
fetch_test_packages
echo "$digest" > "$work/dist/sources.sha256"
rm -rf dist
mv "$work/dist" dist
du -sh dist/*.whl dist/tests
