#!/usr/bin/env bash
# Builds target/playground.html. With --dev it is built sooner, but is larger and slower.
set -euo pipefail
web=$(cd "$(dirname "$0")" && pwd)
cd "$web/../../.."

triple=wasm32-unknown-unknown
case "${1:-}" in
    "") profile=release folder=release ;;
    --dev) profile=dev folder=debug ;;
    *) echo "usage: $0 [--dev]" >&2; exit 2 ;;
esac
command -v npm > /dev/null || { echo "The playground is built with Node.js 20 or later: please install it." >&2; exit 1; }

has_target() {
    [ -d "$(rustc --print target-libdir --target $triple 2> /dev/null)" ]
}

# Where rustup cannot add the target, conda-forge has a toolchain with it.
toolchain=$PWD/target/wasm-toolchain
if ! has_target && [ ! -x "$toolchain/bin/cargo" ] && ! rustup target add $triple; then
    command -v micromamba > /dev/null || { echo "Rust's $triple target is needed: install rustup or micromamba." >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$toolchain" --channel conda-forge "rust>=1.95" "rust-std-$triple"
fi
has_target || PATH=$toolchain/bin:$PATH

if [ ! "$web/node_modules/.package-lock.json" -nt "$web/package-lock.json" ]; then
    npm ci --prefix "$web" --ignore-scripts --no-audit --no-fund
fi

# The stack is as deep as the browser's own allows calls to go.
CARGO_PROFILE_RELEASE_LTO=fat cargo rustc --locked --lib --crate-type cdylib --no-default-features --features playground \
    --target $triple --profile $profile --target-dir target/wasm \
    -- -C strip=symbols -C link-arg=-zstack-size=$((16 << 20))
npm run --prefix "$web" --silent bundle -- "$PWD/target/wasm/$triple/$folder/puz.wasm" "$PWD/target/playground.html"
