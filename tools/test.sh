#!/usr/bin/env bash
# Lint, then run the tests on each release, in environments made under .venvs/.
#
#   tools/test.sh [RELEASE[@PYTHON] ...] [-- PYTEST ARGUMENTS]
#
# "all" is every supported release. Tests that do not depend on the release run on the first alone.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venvs/tools/bin/python ] || python3 -m venv .venvs/tools
.venvs/tools/bin/pip install --quiet uv 'ruff~=0.17.8' 'mypy~=2.5.0' click
tools=.venvs/tools/bin
supported=$(cd tools && "../$tools/python" -c 'import series; print(*reversed(series.RELEASES))')

releases=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    if [ "$1" = all ]; then read -ra more <<<"$supported"; else more=("$1"); fi
    releases+=("${more[@]}")
    shift
done
[ $# -eq 0 ] || shift
[ ${#releases[@]} -gt 0 ] || releases=("${supported%% *}")

$tools/ruff check .
$tools/ruff format --check .
$tools/mypy

# Each test starts Python anew, which would otherwise compile the same modules again.
unset PYTHONDONTWRITEBYTECODE
selection=()
failed=()
for item in "${releases[@]}"; do
    release=${item%%@*}
    python=$tools/python
    [[ $item != *@* ]] || python=${item#*@}
    environment=.venvs/$release-$(basename "$python")
    echo "== CuTe DSL $release in $environment"
    [ -x "$environment/bin/python" ] || $tools/uv venv --quiet --python "$python" "$environment"
    $tools/uv pip install --quiet --python "$environment/bin/python" --compile-bytecode \
        --reinstall-package cutlass-dsl-fixed "nvidia-cutlass-dsl==$release" -e '.[cu13,tvm-ffi,toolkit,test]' jax
    "$environment/bin/python" -m pytest -q -n auto "${selection[@]}" "$@" || failed+=("$item")
    selection=(-m "not once")
done
[ ${#failed[@]} -eq 0 ] || { echo "failed on: ${failed[*]}" >&2; exit 1; }
