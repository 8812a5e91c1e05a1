#!/usr/bin/env bash
# Builds the stand-in drivers if their sources have changed, and prints their directory.
set -euo pipefail
cd "$(dirname "$0")"
target=$(realpath ../../../target)
cuda=$(echo "$target"/tools/lib/python3*/site-packages/nvidia/cu13)
hip=$target/hip-headers
if [[ ! -f $cuda/include/cuda.h || ! -x $cuda/bin/ptxas || ! -d $hip/hip ]]; then
    echo "The stand-in drivers need the vendors' headers and ptxas. Run .ci/setup --test." >&2
    exit 1
fi

out=$target/standin
mkdir -p "$out"
exec 9>"$out/lock"
flock 9
digest=$(cat ./*.h ./*.cpp build.sh "$cuda/include/cuda.h" "$hip/pins" | sha256sum)$cuda
if [[ ! -f $out/digest || $(<"$out/digest") != "$digest" ]]; then
    flags=(-std=c++17 -O1 -fPIC -Wall -Wextra -Werror -isystem "$cuda/include" -isystem "$hip")
    for source in ./*.cpp; do
        clang++-22 "${flags[@]}" -DPTXAS="\"$cuda/bin/ptxas\"" -c "$source" -o "$out/$source.o"
    done
    # Each library keeps its own machine, even in a process that loads both.
    link() {
        local name=$1
        shift
        (cd "$out" && clang++-22 -shared -Wl,-Bsymbolic,-soname,"$name" -o new \
            {machine,executor,control}.cpp.o "$@" && mv new "$name")
    }
    link libcuda.so.1 {cuda,cubin}.cpp.o
    link libamdhip64.so.7 {hip,code_object}.cpp.o
    echo "$digest" >"$out/digest"
fi
echo "$out"
