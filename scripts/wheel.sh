#!/usr/bin/env bash
# Fills dist/ with one self-contained wheel, and dist/tests with what checking it offline needs.
# Does nothing, and needs no tools, if dist/ was made from these sources.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
python=${PYTHON:-python3}
versions=${WHEEL_PYTHONS:-3.11 3.12} # NumPy and Pillow take 24 MB for each
tools=build/wheel/tools

# By content, because a copy to another machine loses the times.
digest=$(
  {
    echo "$versions"
    find CMakeLists.txt pyproject.toml scripts/wheel.sh cli cmake include python src -type f \
      ! -name '*.so' ! -name '*.pyc' -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
  } | sha256sum
)
[ "$digest" != "$(cat dist/sources.sha256 2> /dev/null)" ] || exit 0

echo "Building the wheel: dist/ has none of these sources" >&2
scripts/need.sh build
"$python" -m venv $tools
$tools/bin/pip install -q auditwheel patchelf scikit-build-core
rm -rf build/wheel/plain build/wheel/dist
$tools/bin/pip wheel -q --no-deps --no-build-isolation -w build/wheel/plain \
  --config-settings build-dir=build/wheel/cmake .
PATH=$PWD/$tools/bin:$PATH auditwheel repair -w build/wheel/dist build/wheel/plain/*.whl \
  2> build/wheel/repair.log || { cat build/wheel/repair.log >&2 && exit 1; }
if [ -n "$(find build/wheel/dist -size +15000000c)" ]; then
  echo "The wheel has grown beyond 15 MB" >&2
  exit 1
fi
compgen -G 'build/wheel/cmake/*.fatbin' > /dev/null ||
  echo "There is no nvcc, so this wheel has no kernels for a real GPU" >&2

for version in $versions; do
  $tools/bin/pip download -q --only-binary :all: --python-version "$version" \
    -d build/wheel/dist/tests -r requirements-test.txt
done
echo "$digest" > build/wheel/dist/sources.sha256
rm -rf dist
mv build/wheel/dist dist
du -sh dist/*.whl dist/tests
