#include "media/read/sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

extern "C" {
#include <libavutil/imgutils.h>
}

#include "media/base/errors.h"

namespace warpenc::media {
namespace {

constexpr int kBufferBytes = 32768;  // As libav's own.

// The library's limits, with the longer side first.
Size largest_input(const Input& input) { return input.will_shrink ? Size{16384, 16384} : Size{8192, 4320}; }

int should_stop(void* listener) { return static_cast<Listener*>(listener)->wants_stop() ? 1 : 0; }

int read_section(void* splitter, uint8_t* data, int size) {
  return static_cast<TransportSplitter*>(splitter)->read(data, size);
}

void free_section_reader(AVIOContext* reader) {
  av_freep(static_cast<void*>(&reader->buffer));
  avio_context_free(&reader);
}

}  // namespace

AVStream* main_video(const AVFormatContext& file) {
  const auto rank = [](const AVStream* stream) {
    const AVCodecParameters& codec = *stream->codecpar;
    return std::tuple(codec.width > 0, (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                      int64_t{codec.width} * codec.height);
  };
  AVStream* best = nullptr;
  for (AVStream* stream : streams_of(file)) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO) continue;
    if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) continue;
    if (best == nullptr || rank(stream) > rank(best)) best = stream;
  }
  return best;
}

std::string name_of(const Input& input) {
  return input.path == kStandardStream ? "standard input" : "'" + input.path + "'";
}

Sections::Sections(const Input& input, Listener& listener)
    : input_(input),
      name_(name_of(input)),
      url_(input.path == kStandardStream ? "pipe:0" : file_url(input.path)),
      stop_{should_stop, &listener},
      images_(ImageSequence::find(input.path)) {
  if (input.raw_size) {
    refuse_if_too_large(*input.raw_size);
    format_ = av_find_input_format("rawvideo");
  } else if (av_match_ext(input.path.c_str(), "yuv,rgb") != 0) {
    throw Refusal(fmt::format("{} is raw frames", name_), Remedy::kDescribeRawFrames);
  }
  if (images_) {
    // What is asked for may end before a gap.
    if (!input.duration && input.frames == INT64_MAX) images_->refuse_gap();
    return;
  }
  std::error_code unreadable;  // libav will name the cause.
  if (input.path != kStandardStream && std::filesystem::is_regular_file(input.path, unreadable))
    file_.emplace(input.path);
  if (!input.raw_size) open_source();
}

void Sections::open_source() {
  const std::string action = "cannot read " + name_;
  AVIOContext* source = nullptr;
  check(avio_open2(&source, url_.c_str(), AVIO_FLAG_READ, &stop_, nullptr), action);
  source_.reset(source);
  if (!is_file()) {
    // What one read gives stays in libav's buffer, so even a pipe can go back over it.
    head_.resize(kBufferBytes);
    head_.resize(std::max(avio_read_partial(source, reinterpret_cast<uint8_t*>(head_.data()), kBufferBytes), 0));
    check(source->error, action);
    if (head_.empty()) throw std::runtime_error(name_ + " is empty");
    check(static_cast<int>(avio_seek(source, 0, SEEK_SET)), action);
  }
  refuse_animated_webp();
  const int result = av_probe_input_buffer2(source, &format_, url_.c_str(), nullptr, 0, 0);
  if (result >= 0 && std::string_view(format_->name) == "mpegts") {
    splitter_.emplace(*source);
  } else if (is_file()) {
    // libav knows some images by their names alone.
    source_.reset();
    format_ = nullptr;
  } else {
    check(result, action);
  }
}

void Sections::refuse_animated_webp() const {
  constexpr uint64_t kAnimationFlag = 2;
  FileBytes head = bytes();
  if (head.text(8, 8) != "WEBPVP8X" || (head.big_endian(20, 1) & kAnimationFlag) == 0) return;
  if (avcodec_find_decoder_by_name("webp_anim") != nullptr) return;
  throw std::runtime_error(
      fmt::format("{} is an animated WebP, which this version of libavcodec cannot decode", name_));
}

std::shared_ptr<AVFormatContext> Sections::next() {
  if (!std::exchange(opened_any_, true)) return splitter_ ? open_split() : open(source_.get());
  return splitter_ && splitter_->next_section() ? open_split() : nullptr;
}

std::shared_ptr<AVFormatContext> Sections::open_split() {
  auto* buffer = static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes)));
  const std::shared_ptr<AVIOContext> reader(
      allocated(avio_alloc_context(buffer, kBufferBytes, 0, &*splitter_, read_section, nullptr, nullptr)),
      free_section_reader);
  // The reader goes after the context that uses it.
  const auto both = std::make_shared<std::pair<std::shared_ptr<AVIOContext>, std::shared_ptr<AVFormatContext>>>(
      reader, open(reader.get()));
  return {both, both->second.get()};
}

std::shared_ptr<AVFormatContext> Sections::open(AVIOContext* source) {
  AVFormatContext* context = allocated(avformat_alloc_context());
  context->interrupt_callback = stop_;
  context->pb = source;
  AVDictionary* keys = nullptr;
  av_dict_set(&keys, "pattern_type", images_ ? "sequence" : "none", 0);
  if (images_) av_dict_set_int(&keys, "start_number", images_->first_number(), 0);
  av_dict_set(&keys, "protocol_whitelist", "file,pipe", 0);
  if (const auto& size = input_.raw_size) {
    av_dict_set(&keys, "video_size", fmt::format("{}x{}", size->width, size->height).c_str(), 0);
    av_dict_set(&keys, "pixel_format", input_.raw_format.c_str(), 0);
  }
  const int result = avformat_open_input(&context, url_.c_str(), format_, &keys);
  av_dict_free(&keys);
  if (result < 0) refuse_if_too_large(take_refused_size());
  check(result, "cannot read " + name_);
  AvPtr<AVFormatContext> owner(context);
  probe(*context);
  return owner;
}

// Probing decodes a few frames, so the size is checked before it, and bounded during it.
void Sections::probe(AVFormatContext& context) const {
  const auto check_size = [&] {
    const AVStream* video = main_video(context);
    if (video == nullptr) return;
    const Size stated{video->codecpar->width, video->codecpar->height};
    refuse_if_too_large(stated.width > 0 ? stated : take_refused_size());
  };
  check_size();
  const Size most = largest_input(input_);
  std::vector<AVDictionary*> keys(context.nb_streams);
  for (AVDictionary*& each : keys) av_dict_set_int(&each, "max_pixels", int64_t{most.width} * (most.height + 64), 0);
  const int result = avformat_find_stream_info(&context, keys.empty() ? nullptr : keys.data());
  for (AVDictionary*& each : keys) av_dict_free(&each);
  check_size();
  // A section may be too short to tell anything, and reading it will show any other fault.
  if (!splitter_) check(result, "cannot read " + name_);
}

void Sections::refuse_if_too_large(Size size) const {
  const Size most = largest_input(input_);
  const auto [shorter, longer] = std::minmax(size.width, size.height);
  const std::string is = fmt::format("{} is {}x{}", name_, size.width, size.height);
  if (longer > most.width || shorter > most.height) {
    const std::string message = fmt::format("{}, and the most is {}x{}", is, most.width, most.height);
    if (input_.will_shrink) throw std::runtime_error(message);
    throw Refusal(message, Remedy::kShrink);
  }
  if (shorter > 0 && av_image_check_size(size.width, size.height, 0, nullptr) < 0)
    throw std::runtime_error(is + ", and FFmpeg's libraries take no picture with more pixels than about 16250x16250");
}

FileBytes Sections::bytes() const {
  if (file_) return FileBytes(*file_);
  return {head_, source_ ? std::max<int64_t>(avio_tell(source_.get()), std::ssize(head_)) : 0};
}

void Sections::read_pipe_to_end() {
  std::vector<uint8_t> rest(kBufferBytes);
  while (source_ && !is_file() && avio_read(source_.get(), rest.data(), kBufferBytes) > 0) {
  }
}

}  // namespace warpenc::media
