#!/usr/bin/env bash
# Functions that fetch sources, for the scripts that build FFmpeg. Each makes its folder only once that is whole.

unpack() {
  rm -rf "$2.part"
  mkdir -p "$2.part"
  tar -xf "$1" -C "$2.part" --strip-components=1 --no-same-owner && mv "$2.part" "$2"
}

# Usage: fetch_upstream URL FOLDER [SHA256]
fetch_upstream() {
  mkdir -p "$(dirname "$2")"
  curl -fsSL --connect-timeout 10 -o "$2.tar" "$1" || return 1
  [[ -z ${3:-} ]] || sha256sum --quiet --check <<<"$3  $2.tar" || return 1
  unpack "$2.tar" "$2"
}

# Usage: fetch_packaged PACKAGE FOLDER
# Turns the system's binary sources into a private list of source ones, so that it needs no root.
fetch_packaged() {
  local apt=$2.apt
  mkdir -p "$apt"/{parts,lists/partial,cache/archives/partial}
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
    sed -nE 's/^(Debian|Ubuntu) //p' | sort -u >"$apt/sources.list"
  local options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o "Dir::Etc::sourceparts=$apt/parts"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update &&
    (cd "$apt" && apt-get "${options[@]}" source --tar-only --download-only "$1") &&
    unpack "$apt/$1"_*.orig.tar.?z "$2" && rm -rf "$apt"
}

# Usage: fetch_ffmpeg FOLDER
# The upstream release, or else the distribution's source package.
fetch_ffmpeg() {
  fetch_upstream https://ffmpeg.org/releases/ffmpeg-8.1.2.tar.xz "$1" \
    464beb5e7bf0c311e68b45ae2f04e9cc2af88851abb4082231742a74d97b524c || fetch_packaged ffmpeg "$1"
}

# Usage: install_library PREFIX BUILD_FOLDER, from the checkout that holds this file. With WARPENC_BUILD, installs
# that finished build.
install_library() {
  local build=${WARPENC_BUILD:-$2}
  if [[ -z ${WARPENC_BUILD:-} ]]; then
    cmake -S "$(dirname "${BASH_SOURCE[0]}")/.." -B "$build" -G Ninja --log-level=WARNING -DCMAKE_INSTALL_LIBDIR=lib \
      -DWARPENC_{CLI,SAMPLES,TESTS}=OFF >/dev/null
    cmake --build "$build" --parallel "${JOBS:-$(nproc)}"
  fi
  cmake --install "$build" --prefix "$1" --component library >/dev/null
  PKG_CONFIG_PATH=$(dirname "$(find "$1"/lib* -name warpenc.pc -print -quit)")${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  export PKG_CONFIG_PATH
}
