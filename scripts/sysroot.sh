#!/usr/bin/env bash
# sysroot.sh ARCHITECTURE FOLDER: unpacks Debian's builds of our libraries for another processor.
# apt works on lists of its own here, so the machine's packages and architectures stay as they are.
set -euo pipefail
root=$(realpath -m "$2")
packages=(
  libjpeg62-turbo libjpeg62-turbo-dev libpng16-16 libpng-dev zlib1g zlib1g-dev libjansson4
  libjansson-dev libxxhash-dev libcmocka0 libcmocka-dev
)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial "$root"
touch status
apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State::Lists=$work/lists"
  -o "Dir::State::status=$work/status" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" download "${packages[@]}"
for package in *.deb; do dpkg-deb --extract "$package" "$root"; done

# Absolute links would lead out of the folder.
find "$root" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$root$(readlink "$link")" "$link"
done
