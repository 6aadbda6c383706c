#!/bin/sh
# Installs the loaders that the benchmarks compare Stoker with, each in an environment of its own:
#
#     bench/compare/install_peers.sh FOLDER [NAME...]
#     python -m bench.compare.side_by_side train val --peers FOLDER
#     python -m bench.compare.video --peers FOLDER
#     python -m bench.compare.audio --peers FOLDER
#
# It takes the newest release of each from PyPI or conda-forge. Those that call `conda` below need
# micromamba.
set -eu

all="dali dali-video decord spdl tfdata torch torchaudio torchcodec turboloader"
folder=${1:?"usage: $0 FOLDER [NAME...], with names from: $all"}
shift
# shellcheck disable=SC2086 # It is to be split into words.
[ $# -gt 0 ] || set -- $all
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

venv() { "${PYTHON:-python3}" -m venv "$prefix"; }
conda() { micromamba create -qy -p "$prefix" --override-channels -c conda-forge python=3.11 "$@"; }
pip() { "$prefix/bin/python" -m pip install -q --upgrade --only-binary :all: "$@"; }

install() {
    case $1 in
    dali) venv && pip nvidia-dali-cuda130 numpy ;;
    dali-video) conda nvidia-dali-python numpy ;; # the wheel cannot decode H.264 on the CPU
    decord) conda pip pytorch-cpu 'torchvision=*=cpu*' && pip decord ;;
    spdl) conda pip ffmpeg && pip spdl numpy ;; # its wheel comes without FFmpeg
    tfdata) venv && pip tensorflow-cpu ;;
    torch) conda pytorch-cpu torchvision py-opencv ;;
    torchaudio) conda pytorch-cpu 'torchaudio=*=cpu*' pysoundfile ;;
    torchcodec) conda pytorch-cpu 'torchvision=*=cpu*' 'torchcodec=*=cpu*' ;;
    turboloader) venv && pip turboloader ;;
    *) echo "There is no peer $1" >&2 && false ;;
    esac
}

status=0
for name; do
    prefix=$folder/$name
    if install "$name"; then
        echo "$name is in $prefix"
    else
        echo "$name could not be installed" >&2
        status=1
    fi
done
exit $status
