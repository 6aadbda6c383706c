#!/usr/bin/env bash
# Fills dist/ with one self-contained wheel, and the digest of its sources.
# Does nothing, and needs no tools, if dist/ was made from these sources.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
python=${PYTHON:-python3}
work=$PWD/build/wheel
objects=build/wheel-objects # as deep as build/release, so that ccache serves both
tools=$work/tools
libraries=$work/libraries
cuda_version=12.9 # the last to compile for sm_70, and for the drivers of CUDA 12
cuda=$work/cuda-$cuda_version

# By content, because a copy to another machine loses the times.
digest_of_sources() {
  find CMakeLists.txt LICENSE pyproject.toml scripts/{kernel_images.py,notices.py,stubs.py,wheel.sh} \
    cli cmake include modules python src -type f \
    ! -name '*.so' ! -name '*.so.*' ! -name '*.pyc' \
    ! -path 'python/stoker/bin/*' ! -path 'python/stoker/cmake/*' \
    ! -path 'python/stoker/include/*' ! -path 'python/stoker/pkgconfig/*' \
    -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum
}

# The libraries are conda-forge's, which come with their licences. Debian's libtiff would bring
# libjbig, which is under the GPL.
fetch_tools() {
  command -v micromamba > /dev/null || {
    echo "The wheel's libraries and nvcc come from conda-forge: install micromamba, and try again" >&2
    exit 1
  }
  scripts/need.sh build
  [ -x "$cuda/bin/nvcc" ] ||
    micromamba create -y -q -p "$cuda" -c conda-forge "cuda-nvcc-impl=$cuda_version"
  [ -e "$libraries/lib/libvorbis.so" ] || micromamba create -y -q -p "$libraries" -c conda-forge \
    expat giflib jansson libcurl libflac libjpeg-turbo liblzma-devel libopus libpng \
    libsodium libtiff libvorbis libwebp-base xxhash zlib zstd
  rm -f "$libraries/include/iconv.h" # It comes with the flac program, and would hide glibc's.
  [ -x "$tools/bin/pip" ] || "$python" -m venv "$tools"
  "$tools/bin/pip" install -q 'auditwheel>=6.5' numpy patchelf scikit-build-core wheel
}

# Without video: the system's FFmpeg is under the GPL, and many times the wheel's size.
compile() {
  # An earlier build's nvcc and architectures are in there. What they made is made again, since
  # its command changes.
  rm -f $objects/CMakeCache.txt
  CMAKE_PREFIX_PATH=$libraries "$tools/bin/pip" wheel -q --no-deps --no-build-isolation \
    -w "$work/plain" --config-settings build-dir=$objects \
    --config-settings cmake.define.STOKER_PTX_TOOL=OFF \
    --config-settings cmake.define.STOKER_MEDIA=OFF \
    --config-settings cmake.define.STOKER_NVCC="$cuda/bin/nvcc" .
}

# libcurl is left to the system, which knows where its certificates are and keeps its TLS patched.
# conda-forge's has no symbol versions, so what is linked to it loads with any distribution's.
bundle() {
  PATH=$tools/bin:$PATH AUDITWHEEL_LD_LIBRARY_PATH=$libraries/lib \
    auditwheel repair --exclude libcurl.so.4 -w "$work/bundled" "$work"/plain/*.whl \
    2> "$work/repair.log" ||
    { cat "$work/repair.log" >&2 && exit 1; }
  "$tools/bin/wheel" unpack -d "$work/unpacked" "$work"/bundled/*.whl > /dev/null
  "$tools/bin/python" scripts/notices.py add "$work"/unpacked/* "$libraries"
  mkdir "$work/dist"
  "$tools/bin/wheel" pack -d "$work/dist" "$work"/unpacked/* > /dev/null
}

check() {
  "$tools/bin/python" scripts/notices.py check "$work"/dist/*.whl
  "$tools/bin/python" scripts/kernel_images.py "$work"/dist/*.whl
  if [ -n "$(find "$work/dist" -size +15000000c)" ]; then
    echo "The wheel has grown beyond 15 MB" >&2
    exit 1
  fi
}

digest=$(digest_of_sources)
if [ "$digest" = "$(cat dist/sources.sha256 2> /dev/null)" ] && compgen -G 'dist/*.whl' > /dev/null; then
  exit 0
fi

echo "Building the wheel: dist/ has none of these sources" >&2
rm -rf "$work"/{plain,bundled,unpacked,dist}
fetch_tools
compile
bundle
check
echo "$digest" > "$work/dist/sources.sha256"
rm -rf dist
mv "$work/dist" dist
du -sh dist/*.whl
