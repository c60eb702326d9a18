#include "tests/cli/clips.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace warpenc::cli_test {
namespace {

using media::AvPtr;
using media::check;
using media::own;

constexpr int kSampleRate = 16000;
constexpr int kSamplesPerFrame = 1024;
constexpr const char* kCannotMake = "cannot make a clip";

size_t chroma_bytes(int width, int height) { return size_t{2} * ((width + 1) / 2) * ((height + 1) / 2); }

struct Track {
  AVStream* stream;
  std::vector<AvPtr<AVPacket>> packets;
  AVRational timebase;
};

AvPtr<AVCodecContext> make_encoder(AVCodecID id) { return own(avcodec_alloc_context3(avcodec_find_encoder(id))); }

Track open_track(AVFormatContext& file, AVCodecContext& encoder) {
  if ((file.oformat->flags & AVFMT_GLOBALHEADER) != 0) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check(avcodec_open2(&encoder, nullptr, nullptr), kCannotMake);
  AVStream* stream = media::allocated(avformat_new_stream(&file, nullptr));
  check(avcodec_parameters_from_context(stream->codecpar, &encoder), kCannotMake);
  stream->time_base = encoder.time_base;
  return {stream, {}, encoder.time_base};
}

void encode(AVCodecContext& encoder, const AVFrame* frame, Track& track) {
  check(avcodec_send_frame(&encoder, frame), kCannotMake);
  for (auto packet = own(av_packet_alloc()); avcodec_receive_packet(&encoder, packet.get()) == 0;
       packet = own(av_packet_alloc())) {
    track.packets.push_back(std::move(packet));
  }
}

AvPtr<AVFrame> paint(const Movie& movie, const AVCodecContext& encoder, int index) {
  auto frame = own(av_frame_alloc());
  frame->format = encoder.pix_fmt;
  frame->width = movie.width;
  frame->height = movie.height;
  frame->pts = index;
  check(av_frame_get_buffer(frame.get(), 0), kCannotMake);
  for (int y = 0; y < movie.height; ++y) {
    uint8_t* row = frame->data[0] + y * frame->linesize[0];
    if (movie.rgb) {
      for (int x = 0; x < 3 * movie.width; ++x) row[x] = (*movie.rgb)[x % 3];
      continue;
    }
    std::fill_n(row, movie.width, luma_of_frame(index));
    for (const int c : {1, 2}) std::fill_n(frame->data[c] + y / 2 * frame->linesize[c], movie.width / 2, 128);
  }
  return frame;
}

Track video_track(AVFormatContext& file, const Movie& movie) {
  const auto encoder = make_encoder(movie.codec);
  encoder->width = movie.width;
  encoder->height = movie.height;
  encoder->time_base = movie.timebase;
  encoder->pix_fmt = movie.rgb ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_YUV420P;
  encoder->qmin = encoder->qmax = 2;
  Track track = open_track(file, *encoder);
  for (size_t i = 0; i < movie.timestamps.size(); ++i) encode(*encoder, paint(movie, *encoder, i).get(), track);
  encode(*encoder, nullptr, track);
  // Set afterwards, because an encoder refuses repeated ones.
  for (size_t i = 0; i < track.packets.size(); ++i) {
    track.packets[i]->pts = track.packets[i]->dts = movie.timestamps[i];
    track.packets[i]->duration = 1;
  }
  return track;
}

Track cover_track(AVFormatContext& file) {
  Track track = video_track(file, {.codec = AV_CODEC_ID_PNG, .width = 96, .timestamps = {0}, .rgb = {{9, 9, 9}}});
  track.stream->disposition = AV_DISPOSITION_ATTACHED_PIC;
  return track;
}

Track sound_track(AVFormatContext& file, const Sound& sound) {
  const bool aac = sound.codec == AV_CODEC_ID_AAC;
  const auto encoder = make_encoder(aac ? AV_CODEC_ID_AAC : AV_CODEC_ID_PCM_S16LE);
  encoder->sample_rate = kSampleRate;
  encoder->time_base = {1, kSampleRate};
  encoder->sample_fmt = aac ? AV_SAMPLE_FMT_FLTP : AV_SAMPLE_FMT_S16;
  av_channel_layout_default(&encoder->ch_layout, 1);
  Track track = open_track(file, *encoder);
  track.stream->codecpar->codec_id = sound.codec;  // Any bytes are valid in the other kinds of PCM.
  for (int first = 0; first < sound.length * kSampleRate; first += kSamplesPerFrame) {
    const auto frame = own(av_frame_alloc());
    frame->format = encoder->sample_fmt;
    frame->nb_samples = kSamplesPerFrame;
    frame->pts = std::lround(sound.start * kSampleRate) + first;
    av_channel_layout_default(&frame->ch_layout, 1);
    check(av_frame_get_buffer(frame.get(), 0), kCannotMake);
    std::fill_n(frame->data[0], frame->linesize[0], 0);
    const int64_t click = std::lround(sound.click * kSampleRate) - frame->pts;
    if (aac && click >= 0 && click < kSamplesPerFrame) reinterpret_cast<float*>(frame->data[0])[click] = 0.9F;
    encode(*encoder, frame.get(), track);
  }
  encode(*encoder, nullptr, track);
  return track;
}

}  // namespace

std::string numbered_frame(int width, int height, int index) {
  return std::string(width * height, static_cast<char>(luma_of_frame(index))) +
         std::string(chroma_bytes(width, height), '\x80');
}

std::string noise_frame(int width, int height, int index) {
  std::mt19937 random(index);
  std::string bytes(width * height + chroma_bytes(width, height), '\0');
  std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<char>(random()); });
  return bytes;
}

std::string Y4m::bytes() const {
  std::string file = "YUV4MPEG2 W" + std::to_string(width) + " H" + std::to_string(height) + " " + tags + "\n";
  for (int i = 0; i < frames; ++i) file += frame_header + picture(width, height, i);
  return file;
}

std::vector<int64_t> Movie::count_from(int64_t first, int count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void Movie::save(const std::string& path) const {
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, nullptr, media::file_url(path).c_str()), kCannotMake);
  const auto file = own(context);
  std::vector<Track> tracks;
  if (codec != AV_CODEC_ID_NONE) tracks.push_back(video_track(*file, *this));
  for (const Sound& sound : sounds) tracks.push_back(sound_track(*file, sound));
  if (cover_art) tracks.push_back(cover_track(*file));
  if ((file->oformat->flags & AVFMT_NOFILE) == 0) check(avio_open(&file->pb, file->url, AVIO_FLAG_WRITE), kCannotMake);
  av_opt_set(file.get(), "movflags", "+faststart", AV_OPT_SEARCH_CHILDREN);  // Other containers have no such option.
  check(avformat_write_header(file.get(), nullptr), kCannotMake);
  for (const Track& track : tracks) {
    for (const auto& packet : track.packets) {
      packet->stream_index = track.stream->index;
      av_packet_rescale_ts(packet.get(), track.timebase, track.stream->time_base);
      check(av_interleaved_write_frame(file.get(), packet.get()), kCannotMake);
    }
  }
  check(av_write_trailer(file.get()), kCannotMake);
}

}  // namespace warpenc::cli_test
