#!/usr/bin/env bash
# Usage: ffmpeg/build.sh PREFIX [--source FFMPEG_TREE] [CONFIGURE_FLAG...]
# Builds warpenc, and an ffmpeg and ffprobe with its encoders, into PREFIX. It works on a copy of the tree, or else of
# the upstream release, or else of the distribution's source package.
#   WARPENC_WORK   where sources and objects go (default: build-ffmpeg in the checkout)
#   WARPENC_BUILD  a finished build folder of warpenc, to use as it is
#   JOBS           parallel compilers (default: all cores)
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=ffmpeg/sources.sh
source "$here/sources.sh"

headers=https://github.com/FFmpeg/nv-codec-headers/archive/refs/tags/n12.1.14.0.tar.gz

fail() {
  echo "build.sh: $*" >&2
  exit 1
}

[[ ${1:--} != -* ]] || fail "usage: ffmpeg/build.sh PREFIX [--source FFMPEG_TREE] [CONFIGURE_FLAG...]"
prefix=$(realpath -m "$1")
shift
given=
if [[ ${1:-} == --source ]]; then
  [[ -f ${2:-}/configure ]] || fail "'${2:-}' is not an FFmpeg source tree"
  given=$(realpath "$2")
  shift 2
fi
work=$(realpath -m "${WARPENC_WORK:-$here/../build-ffmpeg}")
[[ $prefix$work != *[[:space:]]* ]] || fail "FFmpeg's configure takes no spaces in '$prefix' or '$work'"

"$here/../scripts/setup" ffmpeg
tree=$work/source-$(cksum <<<"$given" | cut -d' ' -f1)
if [[ -n $given ]]; then
  rm -rf "$tree"
  mkdir -p "$work"
  cp -a "$given" "$tree"
elif [[ ! -d $tree ]]; then
  fetch_ffmpeg "$tree" || fail "found no FFmpeg source"
fi
"$here/add-to-tree.sh" "$tree"

# NVDEC and CUDA frames need only these headers. A distribution's may be too old for a newer FFmpeg.
if ! pkg-config --exists 'ffnvcodec >= 12.1.14' && { [[ -d $work/headers ]] || fetch_upstream $headers "$work/headers"; }; then
  make -s -C "$work/headers" PREFIX="$work/headers/installed" install
  export PKG_CONFIG_PATH=$work/headers/installed/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
fi
install_library "$prefix" "$work/warpenc"

# Libraries of X11 and the like would tie the programs to this machine, so nothing is detected but what is named.
options=(--prefix="$prefix" --disable-autodetect --disable-doc --disable-debug --enable-pthreads --enable-zlib
  --enable-iconv --enable-gnutls --enable-libdav1d --enable-libmp3lame --enable-libwarpenc
  --extra-ldflags="-Wl,-rpath,$(realpath "$(pkg-config --variable=libdir warpenc)")")
oldest_headers=$(sed -nE 's/.*check_pkg_config ffnvcodec "(ffnvcodec >= [0-9.]+)".*/\1/p' "$tree/configure" | head -1)
if pkg-config --exists "$oldest_headers"; then
  options+=(--enable-ffnvcodec --enable-cuda --enable-cuda-llvm --enable-cuvid --enable-nvdec --enable-nvenc)
else
  echo "build.sh: pkg-config finds no $oldest_headers, so this ffmpeg will lack NVDEC and CUDA frames" >&2
fi

cd "$tree"
echo "Building FFmpeg $(<RELEASE) in $tree"
./configure "${options[@]}" "$@" --enable-encoder=h264_warpenc,mpeg4_warpenc >configure.log || { cat configure.log >&2; exit 1; }
make -s -j"${JOBS:-$(nproc)}" install-progs 2>make.log >/dev/null || { tail -n 30 make.log >&2; exit 1; }
echo "Built $prefix/bin/ffmpeg"
