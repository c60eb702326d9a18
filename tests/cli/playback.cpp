#include "tests/cli/playback.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <cmath>
#include <stdexcept>

#include "tests/cli/clips.h"

namespace warpenc::cli_test {
namespace {

using media::check;
using media::own;

constexpr const char* kCannotPlay = "cannot play the output";

media::AvPtr<AVCodecContext> open_decoder(const AVStream& stream) {
  auto decoder = own(avcodec_alloc_context3(avcodec_find_decoder(stream.codecpar->codec_id)));
  check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), kCannotPlay);
  decoder->pkt_timebase = stream.time_base;
  decoder->err_recognition = AV_EF_EXPLODE;
  check(avcodec_open2(decoder.get(), nullptr, nullptr), kCannotPlay);
  return decoder;
}

std::string pack(const AVFrame& frame) {
  if (frame.decode_error_flags != 0) throw std::runtime_error("a picture has errors");
  std::string samples(frame.width * frame.height * 3 / 2, '\0');
  check(av_image_copy_to_buffer(reinterpret_cast<uint8_t*>(samples.data()), samples.size(), frame.data, frame.linesize,
                                static_cast<AVPixelFormat>(frame.format), frame.width, frame.height, 1),
        kCannotPlay);
  return samples;
}

void listen(const AVFrame& frame, double start, PlayedSound& sound, float& peak) {
  sound.end = start + static_cast<double>(frame.nb_samples) / frame.sample_rate;
  if (frame.format != AV_SAMPLE_FMT_FLTP) return;
  for (int i = 0; i < frame.nb_samples; ++i) {
    const float level = std::abs(reinterpret_cast<const float*>(frame.data[0])[i]);
    if (level <= peak) continue;
    peak = level;
    sound.loudest = start + static_cast<double>(i) / frame.sample_rate;
  }
}

}  // namespace

Playback::Playback(const std::string& path) {
  AVFormatContext* context = nullptr;
  // A tiny bare stream is too little for libav to recognise.
  const AVInputFormat* format = path.ends_with("264") ? av_find_input_format("h264") : nullptr;
  check(avformat_open_input(&context, media::file_url(path).c_str(), format, nullptr), kCannotPlay);
  file_.reset(context);
  check(avformat_find_stream_info(context, nullptr), kCannotPlay);
  const int streams = static_cast<int>(context->nb_streams);
  for (int i = 0; i < streams; ++i) decoders_.push_back(open_decoder(*context->streams[i]));
  sounds.resize(streams - 1);
  peaks_.resize(streams - 1);
  for (const auto packet = own(av_packet_alloc()); av_read_frame(context, packet.get()) == 0;) {
    decode(packet->stream_index, packet.get());
    av_packet_unref(packet.get());
  }
  for (int i = 0; i < streams; ++i) decode(i, nullptr);
}

void Playback::decode(int index, const AVPacket* packet) {
  check(avcodec_send_packet(decoders_[index].get(), packet), kCannotPlay);
  const auto frame = own(av_frame_alloc());
  while (true) {
    const int result = avcodec_receive_frame(decoders_[index].get(), frame.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check(result, kCannotPlay);
    const double time = frame->pts * av_q2d(file_->streams[index]->time_base);
    if (index == 0) {
      pictures.push_back({pack(*frame), time, av_get_picture_type_char(frame->pict_type)});
    } else {
      listen(*frame, time, sounds[index - 1], peaks_[index - 1]);
    }
  }
}

int Playback::sample(size_t picture, int plane, int x, int y) const {
  const int luma = video().width * video().height;
  const int start = plane == 0 ? 0 : luma + (plane - 1) * luma / 4;
  const int pitch = plane == 0 ? video().width : video().width / 2;
  return static_cast<uint8_t>(pictures.at(picture).samples.at(start + y * pitch + x));
}

std::string Playback::types() const {
  std::string letters;
  for (const Picture& picture : pictures) letters += picture.type;
  return letters;
}

testing::AssertionResult Playback::shows_frames(int count) const {
  if (std::ssize(pictures) != count) return testing::AssertionFailure() << pictures.size() << " pictures";
  for (int i = 0; i < count; ++i) {
    const int luma = sample(i, 0, video().width / 2, video().height / 2);
    if (std::abs(luma - luma_of_frame(i)) > 1) return testing::AssertionFailure() << "picture " << i << " is " << luma;
  }
  return testing::AssertionSuccess();
}

}  // namespace warpenc::cli_test
