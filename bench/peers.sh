#!/usr/bin/env bash
# Installs the benchmark's Python and its three peers into DIR. Needs micromamba. Linux x86-64.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "usage: $0 DIR" >&2
    exit 2
fi
if ! command -v micromamba >/dev/null; then
    echo "$0: micromamba is not on PATH; it installs the peers" >&2
    exit 1
fi
mkdir -p "$1"
dir=$(cd "$1" && pwd)

# install NAME INSTALLER PACKAGE...: fills DIR/NAME, unless it already holds these packages.
install() {
    local prefix=$dir/$1 installer=$2
    shift 2
    [[ -f $prefix/.pins && $(<"$prefix/.pins") == "$*" ]] && return
    rm -rf "$prefix"
    "$installer" "$prefix" "$@"
    echo "$*" >"$prefix/.pins"
}

from_conda() {
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

from_pypi() {
    "$dir/python/bin/python" -m pip install --quiet --root-user-action ignore --ignore-installed --prefix "$@"
}

install python from_conda python=3.12.15 pip numpy=2.5.4 pyopencl=2026.1.1
install pocl from_conda pocl-cpu=7.1
install intel-2024 from_pypi intel-opencl-rt==2024.2.2 intel-cmplr-lib-rt==2024.2.2 tbb==2021.13.1
install intel-2026 from_pypi intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1 tbb==2023.2.0

echo "export ANYWARP_PEERS=$dir"
