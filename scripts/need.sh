#!/usr/bin/env bash
# Makes sure that programs are there: those named, and for "build" all that building needs
# ("cross-aarch64" and "cross-x86_64": for that processor, with its emulator).
# Installs Debian's packages if it may, and otherwise names them.
set -euo pipefail
python=${PYTHON:-python3}
missing=()

# want PACKAGE TEST...
want() {
  "${@:2}" > /dev/null 2>&1 || missing+=("$1")
}

want_build() {
  want build-essential command -v "${CC:-cc}"
  want cmake command -v cmake
  want ninja-build command -v ninja
  want pkg-config command -v pkg-config
  want libjpeg-dev pkg-config libjpeg
  want libpng-dev pkg-config libpng
  want libwebp-dev pkg-config libwebp
  want libtiff-dev pkg-config libtiff-4
  want libgif-dev "${CC:-cc}" -E -include gif_lib.h -x c /dev/null
  want zlib1g-dev pkg-config zlib
  want libzstd-dev pkg-config libzstd
  want libjansson-dev pkg-config jansson
  want libxxhash-dev pkg-config libxxhash
  want libflac-dev pkg-config flac
  want libopus-dev pkg-config opus
  want libvorbis-dev pkg-config vorbis
  want libsndfile1-dev pkg-config sndfile
  want libcurl4-openssl-dev pkg-config libcurl
  want libexpat1-dev pkg-config expat
  want libsodium-dev pkg-config libsodium
  want libavformat-dev pkg-config libavformat
  want libavcodec-dev pkg-config libavcodec
  want libswresample-dev pkg-config libswresample
  want libcmocka-dev pkg-config cmocka
  want python3-venv "$python" -c "import ensurepip"
  want python3-dev "$python" -c "import sysconfig; open(sysconfig.get_path('include') + '/Python.h')"
}

# want_cross PROCESSOR ARCHITECTURE, by GNU's name and Debian's
want_cross() {
  want "gcc-${1/_/-}-linux-gnu" command -v "$1-linux-gnu-gcc"
  want "libc6-dev-$2-cross" "$1-linux-gnu-gcc" -E -include stdio.h -x c /dev/null
  want qemu-user command -v "qemu-$1"
  want cmake command -v cmake
  want ninja-build command -v ninja
  want pkg-config command -v pkg-config
}

has_clang_runtime() { [ -d "$(clang -print-runtime-dir)" ]; }

for name; do
  case $name in
    build) want_build ;;
    clang) want clang command -v clang && want libclang-rt-dev has_clang_runtime ;;
    cross-aarch64) want_cross aarch64 arm64 ;;
    cross-x86_64) want_cross x86_64 amd64 ;;
    *) want "$name" command -v "$name" ;;
  esac
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo -n)
if command -v apt-get > /dev/null && "${as_root[@]}" true 2> /dev/null; then
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq \
    --no-install-recommends "${missing[@]}" > /dev/null
else
  echo "Install these packages (by Debian's names), and try again: ${missing[*]}" >&2
  exit 1
fi
