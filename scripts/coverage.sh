#!/usr/bin/env bash
# Runs the tests on a build that counts its lines, and reports by folder.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$(realpath "${BIN:-.venv/bin}")
build=build/coverage

"$bin/pip" install -q gcovr
# gcov works out some counts from others, so a lost update could make a line seem to have run.
cmake -S . -B $build -G Ninja --log-level=WARNING -DSTOKER_TESTS=ON -DSTOKER_PYTHON=ON \
  -DPython_EXECUTABLE="$bin/python" -DSTOKER_CUDA=OFF -DCMAKE_BUILD_TYPE=Coverage \
  -DCMAKE_C_FLAGS="--coverage -fprofile-update=atomic -O1" \
  -DCMAKE_SHARED_LINKER_FLAGS=-Wl,--exclude-libs,libgcov.a
cmake --build $build
find $build -name '*.gcda' -delete

# The tests import the package from python/, so this build is there until the next `make build`.
cmake --install $build --component python --prefix python > /dev/null
status=0
ctest --test-dir $build --output-on-failure -j "$(nproc)" || status=1
"$bin/python" -m pytest -q -n auto --maxprocesses 4 --dist loadfile || status=1

"$bin/gcovr" $build -j "$(nproc)" --filter src/ --filter cli/ --filter python/binding/ \
  --gcov-suspicious-hits-threshold 0 --merge-mode-functions merge-use-line-min \
  --html-nested $build/index.html --csv $build/files.csv 2> $build/gcovr.log
awk -F, 'NR > 1 {
    split($1, part, "/")
    folders[1] = part[1] == "cli" ? "cli" : part[1] "/" part[2]
    folders[2] = "~all"
    for (i in folders) { f = folders[i]; lines[f] += $2; ran[f] += $3; forks[f] += $5; took[f] += $6 }
  }
  END {
    for (f in lines) printf "%-16s %5.1f%% of %6d lines, %5.1f%% of %6d branches\n", f,
      100 * ran[f] / lines[f], lines[f], 100 * took[f] / forks[f], forks[f]
  }' $build/files.csv | LC_ALL=C sort | tr '~' ' '
exit $status
