#!/bin/sh
# Installs the loaders that side_by_side.py compares Stoker with, each in an environment of its own:
#
#     bench/compare/install_peers.sh FOLDER [NAME...]
#     python -m bench.compare.side_by_side train val --peers FOLDER
#
# It takes the newest release of each from PyPI or conda-forge. spdl and torch need micromamba.
set -eu

folder=${1:?"usage: $0 FOLDER [dali] [spdl] [tfdata] [torch] [turboloader]"}
shift
[ $# -gt 0 ] || set -- dali spdl tfdata torch turboloader
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

venv() { "${PYTHON:-python3}" -m venv "$prefix"; }
conda() { micromamba create -qy -p "$prefix" --override-channels -c conda-forge python=3.11 "$@"; }
pip() { "$prefix/bin/python" -m pip install -q --upgrade --only-binary :all: "$@"; }

install() {
    case $1 in
    dali) venv && pip nvidia-dali-cuda130 numpy ;;
    spdl) conda pip ffmpeg && pip spdl numpy ;; # its wheel comes without FFmpeg
    tfdata) venv && pip tensorflow-cpu ;;
    torch) conda pytorch-cpu torchvision py-opencv ;;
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
