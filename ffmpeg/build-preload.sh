#!/usr/bin/env bash
# Usage: ffmpeg/build-preload.sh PREFIX [--source FFMPEG_TREE]
# Makes PREFIX/bin/ffmpeg-warpenc, which runs an installed ffmpeg with our encoders preloaded. Only headers of FFmpeg's
# source are used: those of the tree, or else of the same release upstream, or else of the distribution's package.
#   FFMPEG  the program (default: ffmpeg). It must link libavcodec dynamically.
#   WARPENC_WORK, WARPENC_BUILD, JOBS  see build.sh
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=ffmpeg/sources.sh
source "$here/sources.sh"

fail() {
  echo "build-preload.sh: $*" >&2
  exit 1
}

[[ ${1:--} != -* && ($# == 1 || ($# == 3 && $2 == --source)) ]] ||
  fail "usage: ffmpeg/build-preload.sh PREFIX [--source FFMPEG_TREE]"
prefix=$(realpath -m "$1")
[[ $prefix != *[[:space:]:]* ]] || fail "LD_PRELOAD takes no spaces or colons in '$prefix'"
work=$(realpath -m "${WARPENC_WORK:-$here/../build-ffmpeg}")

"$here/../scripts/setup" ffmpeg
program=$(command -v "${FFMPEG:-ffmpeg}") || fail "${FFMPEG:-ffmpeg} was not found"
[[ $(ldd "$program") == *libavcodec* ]] || fail "$program does not link libavcodec dynamically: use build.sh"
version=$("$program" -version | sed -nE '1s/^ffmpeg version n?([0-9]+\.[0-9]+(\.[0-9]+)?).*/\1/p')
case $version in
  5.1* | 7.1* | 8.1* | 9.0*) ;;
  *) fail "$program is FFmpeg ${version:-of no release}, and preloading is tested on 5.1, 7.1, 8.1 and 9.0: use build.sh" ;;
esac

tree=${3:-$work/source-$version}
[[ -d $tree || $# == 3 ]] || fetch_upstream "https://ffmpeg.org/releases/ffmpeg-$version.tar.xz" "$tree" ||
  fetch_packaged ffmpeg "$tree" || fail "found no source of FFmpeg $version"
[[ -f $tree/RELEASE && $(<"$tree/RELEASE") == "${version:0:3}"* ]] || fail "$tree is not the source of FFmpeg $version"
tree=$(realpath "$tree")
install_library "$prefix" "$work/warpenc"
libdir=$(realpath "$(pkg-config --variable=libdir warpenc)")

mkdir -p "$work/preload-$version" "$prefix/bin"
cd "$work/preload-$version"
"$tree/configure" --disable-everything --disable-autodetect --disable-asm --disable-programs >configure.log ||
  { cat configure.log >&2; exit 1; }
compile=("${CC:-cc}" -O2 -shared -fPIC -fvisibility=hidden -D_GNU_SOURCE -I. -I"$tree" "-Wl,-rpath,$libdir")
# It names no libav library, and takes the program's.
# shellcheck disable=SC2046
"${compile[@]}" "$here"/libwarpenc*.c "$here/preload_codecs.c" $(pkg-config --cflags --libs warpenc) -lm -pthread \
  -o "$libdir/libwarpenc_codecs.so"
"${compile[@]}" "$here/preload.c" -ldl -o "$libdir/libwarpenc_preload.so"
# shellcheck disable=SC2016
printf '#!/usr/bin/env bash\nLD_PRELOAD=%q${LD_PRELOAD:+:$LD_PRELOAD} exec %q "$@"\n' \
  "$libdir/libwarpenc_preload.so" "$program" >"$prefix/bin/ffmpeg-warpenc"
chmod +x "$prefix/bin/ffmpeg-warpenc"
echo "Built $prefix/bin/ffmpeg-warpenc"
