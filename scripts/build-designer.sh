#!/bin/sh
# Trunk's last step: builds the designer's wasm, splits it, and completes the site. Trunk's own build cannot split.
set -eu
cd "$(dirname "$0")/.."

site=$TRUNK_STAGING_DIR
target=${CARGO_TARGET_DIR:-target}
profile=dev folder=debug
if [ "$TRUNK_PROFILE" = release ]; then
  profile=wasm folder=wasm
  # The places of panics would otherwise name the builder's home.
  export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src="
fi
compiled=$target/wasm32-unknown-unknown/$folder/tabane-designer.wasm
cache=$target/designer/$folder

checksum() { cat "$@" | cksum | cut -d ' ' -f 1; }

# What each set of parts shares is a file of its own. Most are tiny, and a part would take dozens of requests.
pack_small_files() {
  offset=0 places=
  for file in "$work"/chunk_*.wasm; do
    size=$(wc -c <"$file")
    [ "$size" -lt 16000 ] || continue
    cat "$file" >>"$work/packed.wasm" && rm "$file"
    places="$places\"${file##*/}\":[$offset,$((offset + size))],"
    offset=$((offset + size))
  done
  echo "const PACKED = {$places};" >>"$work/__wasm_split.js"
}

finish() {
  work=$cache/work
  rm -rf "$cache"
  wasm-split-cli --out-name designer "$compiled" "$work"
  wasm-bindgen --target web --no-typescript --keep-lld-exports --out-dir "$work" "$work/designer.wasm"
  rm "$work/designer.wasm"
  cat www/parts.js >>"$work/__wasm_split.js"
  if [ "$profile" = wasm ]; then
    for module in "$work"/*.wasm; do
      # The passes that are skipped make functions shorter but less alike, and so the gzipped file larger.
      wasm-opt -Oz --skip-pass=inlining-optimizing --skip-pass=merge-similar-functions --skip-pass=local-cse \
        --skip-pass=simplify-locals --skip-pass=simplify-locals-nostructure \
        --reorder-functions-by-name --strip-debug --strip-producers \
        --enable-bulk-memory --enable-nontrapping-float-to-int --enable-reference-types --enable-multivalue \
        "$module" --output "$module"
    done
    for script in "$work"/*.js; do
      sed -E 's/^ +//; /^(\/\/|\/\*\*|\*)/d' "$script" >"$work/bare" && mv "$work/bare" "$script"
    done
  fi
  pack_small_files
  mv "$work" "$cache/$build"
}

# The splitter finds what uses what from the relocations.
cargo rustc --locked --package tabane-designer --bin tabane-designer --target wasm32-unknown-unknown \
  --profile "$profile" -- -Clink-arg=--emit-relocs
# A page must never get a part of another build, so each build has a folder of its own.
build=build-$(checksum "$compiled" www/parts.js "$0")
[ -d "$cache/$build" ] || finish
cp -R "$cache/$build" "$site"

page=$(sed "s/%BUILD%/$build/g" "$site/index.html")
printf '%s\n' "$page" >"$site/index.html"
# While developing, a worker that keeps every build would fill the browser's storage.
worker=www/offline.js
[ "$profile" = wasm ] || worker=/dev/null
files=$(cd "$site" && echo ./*.svg "$build"/*)
sed "s|%BUILD%|$build|; s|%FILES%|$files|; s|%PAGE%|$(checksum "$site/index.html")|" "$worker" >"$site/offline.js"
