#!/usr/bin/env bash
# Lint, then run the tests on each release, in environments made under .venvs/.
#
#   tools/test.sh [--full] [[short:|runtime:]RELEASE[@PYTHON] ...] [-- PYTEST ARGUMENTS]
#
# "all" is every supported release, "latest" the last of those, "newest" whatever NVIDIA published last, even as a
# pre-release, and "downstream" or "downstream-RELEASE" the suite of real libraries.
# Tests that do not depend on the release run on the first alone.
# "short:" runs the short set alone, and "runtime:" the tests of the fixes in _fixes/runtime.
# PYTHON is a program, or "conda" or "free-threaded" for one of conda-forge's.
# With no release it is "short:4.8.0 runtime:4.6.2". vLLM and SGLang pin 4.8.0, where cross-arch export and static
# linking fail. They pinned 4.6.2 before, whose import also writes a machine's own path into CUTE_DSL_LIBS.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venvs/tools/bin/python ] || python3 -m venv .venvs/tools
.venvs/tools/bin/pip install --quiet uv 'ruff~=0.17.8' 'mypy~=2.5.0' click packaging import-linter py-rattler
tools=.venvs/tools/bin
supported=$(PYTHONPATH=python $tools/python -c 'from cutlass_dsl_fixed.wheels.releases import RELEASES; print(*RELEASES[::-1])')

items=()
flags=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    case $1 in
        --full) flags+=(--full) ;;
        all) read -ra more <<<"$supported" && items+=("${more[@]}") ;;
        downstream) items+=("downstream-${supported%% *}") ;;
        *) items+=("${1/latest/${supported%% *}}") ;;
    esac
    shift
done
[ $# -eq 0 ] || shift
[ ${#items[@]} -gt 0 ] || items=(short:4.8.0 runtime:4.6.2)

$tools/ruff check .
$tools/ruff format --check .
$tools/mypy
PYTHONPATH=python:python/CuTeDSL $tools/lint-imports --no-cache

# Each test starts Python anew, which would otherwise compile the same modules again.
unset PYTHONDONTWRITEBYTECODE
install() { $tools/uv pip install --quiet --python "$environment/bin/python" --compile-bytecode "$@"; }
declare -A of_conda_forge=([conda]=python=3.12 [free-threaded]=python-freethreading=3.14)
selection=()
failed=()
for item in "${items[@]}"; do
    name=${item%%@*}
    name=${name#*:}
    python=$tools/python
    [[ $item != *@* ]] || python=${item#*@}
    environment=.venvs/$name-$(basename "$python")
    echo "== $item in $environment"
    if spec=${of_conda_forge[$python]:-} && [ -n "$spec" ]; then
        python=$PWD/.venvs/$python/bin/python
        [ -x "$python" ] || $tools/python tools/conda_python.py "${python%/bin/python}" "$spec"
    fi
    [ -x "$environment/bin/python" ] || $tools/uv venv --quiet --python "$python" "$environment"
    dsl=("nvidia-cutlass-dsl==${name#downstream-}")
    [ "$name" != newest ] || dsl=("nvidia-cutlass-dsl==$($tools/pip index versions --pre nvidia-cutlass-dsl 2>/dev/null | sed -n '1s/.*(\(.*\))/\1/p')" --prerelease=allow)
    install --reinstall-package cutlass-dsl-fixed "${dsl[@]}" -e '.[cu13,tvm-ffi,toolkit,test]'
    if [[ $name == downstream-* ]]; then
        # Through pip, whose settings may name a CPU build, which is several GB smaller.
        "$environment/bin/python" -m pip install --quiet torch==2.13.0
        install einops ninja nvidia-ml-py packaging requests tabulate tqdm auditwheel patchelf twine wheel
        install --no-deps -r tests/downstream/requirements.txt
        $tools/python tools/fetch_sources.py
        which=(--full tests/downstream)
    elif [[ $item == short:* ]]; then
        which=(-m short --ignore tests/downstream)
    elif [[ $item == runtime:* ]]; then
        which=(tests/fixes/runtime)
    else
        # Apart, since tvm_ffi would import JAX's ml_dtypes in every test, which takes seconds.
        install --target "$environment/jax" jax
        which=("${flags[@]}" "${selection[@]}" --ignore tests/downstream)
        selection=(-m "not once")
    fi
    "$environment/bin/python" -m pytest -q -n auto --dist worksteal "${which[@]}" "$@" || failed+=("$item")
done
[ ${#failed[@]} -eq 0 ] || { echo "failed on: ${failed[*]}" >&2; exit 1; }
