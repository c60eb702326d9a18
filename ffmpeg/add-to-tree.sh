#!/usr/bin/env bash
# Usage: ffmpeg/add-to-tree.sh FFMPEG_SOURCE
# Adds h264_warpenc and mpeg4_warpenc to a source tree of FFmpeg 5.1 to 9.0. Then configure it with --enable-libwarpenc,
# where pkg-config finds warpenc. Running it again renews the encoder's files.
set -euo pipefail
tree=${1:?usage: ffmpeg/add-to-tree.sh FFMPEG_SOURCE}
here=$(dirname "$0")

fail() {
  echo "add-to-tree.sh: $*" >&2
  exit 1
}

[[ -f $tree/libavcodec/allcodecs.c ]] || fail "$tree is not an FFmpeg source tree"
[[ -f $tree/libavcodec/codec_internal.h ]] || fail "$tree is older than FFmpeg 5.1"

# A file, a pattern for one of its lines, and what goes before that line. The encoders come after libx264 and mpeg4,
# which stay the defaults.
additions=(
  configure '^  --enable-libwebp ' '  --enable-libwarpenc      enable H.264 and MPEG-4 encoding on CUDA cores via warpenc [no]'
  configure '^    libwebp$' '    libwarpenc'
  configure '^libwebp_encoder_deps=' 'h264_warpenc_encoder_deps="libwarpenc"\nmpeg4_warpenc_encoder_deps="libwarpenc"'
  configure '^enabled libwebp ' 'enabled libwarpenc        \&\& require_pkg_config libwarpenc warpenc warpenc/warpenc.h warpenc_get_pass_text'
  libavcodec/Makefile '^OBJS-..CONFIG_LIBWEBP_ENCODER' "OBJS-\$(CONFIG_LIBWARPENC)                 +="
  libavcodec/allcodecs.c '^extern const FFCodec ff_h264_amf_encoder;' 'extern const FFCodec ff_h264_warpenc_encoder;\nextern const FFCodec ff_mpeg4_warpenc_encoder;'
)

if ! grep -q libwarpenc "$tree/configure"; then
  for ((i = 0; i < ${#additions[@]}; i += 3)); do
    [[ $(grep -c "${additions[i + 1]}" "$tree/${additions[i]}") == 1 ]] ||
      fail "$tree/${additions[i]} needs one line like '${additions[i + 1]}'. The tree is unchanged."
  done
  for ((i = 0; i < ${#additions[@]}; i += 3)); do
    sed -i "s|${additions[i + 1]}|${additions[i + 2]}\n&|" "$tree/${additions[i]}"
  done
fi
cp -p "$here"/libwarpenc*.[ch] "$tree/libavcodec/"
objects=$(basename -s .c "$here"/libwarpenc*.c | xargs printf ' %s.o')
sed -i "s/^\(OBJS-..CONFIG_LIBWARPENC. *+=\).*/\1$objects/" "$tree/libavcodec/Makefile"
