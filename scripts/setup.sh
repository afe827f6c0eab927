#!/bin/sh
# Installs whichever build tools are missing: with micromamba if it is on PATH, else with rustup and cargo.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools-path.sh
. scripts/tools-path.sh

RUST=1.96.0
TRUNK=0.21.14
BINARYEN=121
WASM_OPT_CRATE=0.116.1
WASM_SPLIT=0.2.4
TARGET=wasm32-unknown-unknown
OLDEST_RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
# The command must have exactly the library's version.
WASM_BINDGEN=$(sed -n '/^name = "wasm-bindgen"$/{n;s/^version = "\(.*\)"/\1/p;}' Cargo.lock)

has() { command -v "$1" >/dev/null 2>&1; }

rust_is_recent() {
  has cargo && [ "$(rustc --version 2>/dev/null | cut -d. -f2 | grep . || echo 0)" -ge "${OLDEST_RUST#1.}" ]
}

rust_is_ready() { rust_is_recent && [ -d "$(rustc --print target-libdir --target "$TARGET")" ]; }

install_with_micromamba() {
  set --
  # A standard library only works with the compiler that built it, so both come from one place.
  rust_is_ready || set -- "$@" "rust=$RUST" "rust-std-$TARGET=$RUST"
  has trunk || set -- "$@" "trunk=$TRUNK"
  has wasm-opt || set -- "$@" "binaryen=$BINARYEN"
  [ $# -gt 0 ] || return 0
  # `create` refuses a folder that cargo has already put tools in; `install` accepts it once it has this file.
  mkdir -p "$TABANE_TOOLS/conda-meta"
  touch "$TABANE_TOOLS/conda-meta/history"
  micromamba install --yes --prefix "$TABANE_TOOLS" --override-channels --channel conda-forge "$@"
}

install_with_rustup() {
  if ! has rustup; then
    echo "Installing rustup from https://sh.rustup.rs"
    installer=$(curl --proto '=https' --tlsv1.2 --fail --silent --show-error https://sh.rustup.rs)
    sh -c "$installer" rustup-init -y --no-modify-path --default-toolchain "$RUST"
  fi
  if rust_is_recent && rustup target add "$TARGET" && rust_is_ready; then
    return
  fi
  # The user's default toolchain stays as it is.
  rustup toolchain install "$RUST" --profile minimal --component clippy,rustfmt --target "$TARGET"
  mkdir -p "$TABANE_TOOLS/bin"
  ln -sf "$(dirname "$(rustup which --toolchain "$RUST" rustc)")"/* "$TABANE_TOOLS/bin"
}

install_crate() {
  crate=$1 version=$2
  shift 2
  cargo install "$crate" --version "$version" --locked --force --root "$TABANE_TOOLS" "$@"
}

if has micromamba; then
  install_with_micromamba
elif ! rust_is_ready; then
  install_with_rustup
fi
hash -r
has trunk || install_crate trunk "$TRUNK"
has wasm-opt || install_crate wasm-opt "$WASM_OPT_CRATE"
# Optimising it fully would take longer than it ever runs.
has wasm-split-cli || install_crate wasm_split_cli_support "$WASM_SPLIT" --features build-binary --config profile.release.opt-level=1
if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $WASM_BINDGEN" ]; then
  install_crate wasm-bindgen-cli "$WASM_BINDGEN"
fi
