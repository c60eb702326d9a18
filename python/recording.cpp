#include "python/recording.h"

#include <sys/mman.h>

#include <algorithm>

namespace warpenc::python {
namespace {

// Matroska's header, which gets the duration and the place of the index at the end, is shorter but for its tags.
constexpr size_t kHeadBytes = 1 << 16;

template <typename Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

size_t head_bytes_of(const media::ClipPlan& plan) {
  constexpr size_t kBytesAroundTag = 32;
  size_t size = kHeadBytes;
  for (const auto& [key, value] : plan.tags) size += key.size() + value.size() + kBytesAroundTag;
  return size;
}

}  // namespace

Recording::Recording(media::ClipPlan plan, const std::optional<std::filesystem::path>& path)
    : Stream(/*rewritable=*/!plan.flows), plan_(std::move(plan)), path_(path) {}

auto Recording::or_give_up(const auto& call) {
  const std::lock_guard lock(mutex_);
  check_not_interrupted();
  try {
    return call();
  } catch (...) {
    give_up(std::current_exception());
    throw;
  }
}

void Recording::create() {
  or_give_up([this] {
    if (descriptor() >= 0) return;
    if (path_) {
      if (makes_folders) std::filesystem::create_directories(std::filesystem::path(*path_).parent_path());
      file_.emplace(*path_);
    } else {
      draft_ = checked(memfd_create("warpenc", MFD_CLOEXEC));
    }
  });
}

void Recording::take(const warpenc_packet& packet) {
  try {
    if (!plan_.flows) (audit_ ? *audit_ : audit_.emplace(*encoder_)).add(packet);
    if (writer_) return writer_->write(packet);
    packets_.emplace_back(packet, std::vector(packet.data, packet.data + packet.size));
    if (plan_.sample_rate == 0 || channels_ > 0) start();
  } catch (...) {
    give_up(std::current_exception());
    throw;
  }
}

void Recording::start() {
  if (packets_.empty()) throw std::invalid_argument("no frames have been given: the file needs at least one");
  create();
  const warpenc_stream_info info = encoder_->info();
  const warpenc_packet& first = packets_[0].first;
  format_.sample_aspect = {first.sar_width, first.sar_height};
  format_.colour.chroma_location = static_cast<AVChromaLocation>(info.colour.chroma_location);
  writer_.emplace(descriptor(), path_.value_or("the output"), plan_, format_, info, first, channels_,
                  static_cast<media::Listener&>(*this));
  for (auto& [packet, data] : std::exchange(packets_, {})) {
    packet.data = data.data();
    writer_->write(packet);
  }
}

void Recording::add_sound(Sound sound) {
  const std::lock_guard lock(mutex_);
  check_not_interrupted();
  if (channels_ > 0 && sound.channels != channels_) {
    throw std::invalid_argument("audio cannot have " + std::to_string(sound.channels) + " channels, after " +
                                std::to_string(channels_));
  }
  channels_ = sound.channels;
  if (!sound.samples.empty()) sounds_.push_back(std::move(sound));
}

bool Recording::write_sound() {
  constexpr size_t kPiece = 1 << 15;
  return or_give_up([this] {
    if (!writer_ && channels_ > 0 && !packets_.empty()) start();
    if (!writer_ || sounds_.empty()) return false;
    const auto rest = std::span(sounds_.front().samples).subspan(written_samples_);
    const auto piece = rest.first(std::min(rest.size(), kPiece * channels_));
    writer_->write(piece);
    written_samples_ = piece.size() < rest.size() ? written_samples_ + piece.size() : 0;
    if (written_samples_ == 0) sounds_.pop_front();
    return !sounds_.empty();
  });
}

bool Recording::finish() {
  return or_give_up([this] {
    if (drain() || write_sound()) return true;
    if (!writer_) start();
    encoder_.reset();  // Others may be waiting for its memory.
    writer_->finish();
    if (audit_) audit_->correct(descriptor());
    check_not_interrupted();
    if (file_) file_->commit(*path_);
    return false;
  });
}

void Recording::give_up(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_ && !wants_stop()) {
    failure_ = std::move(failure);
    has_failed_ = true;
  }
  close();
}

void Recording::rethrow_failure() const {
  if (has_failed_) std::rethrow_exception(failure_);
}

void Recording::release() {
  writer_.reset();
  audit_.reset();
  file_.reset();
  if (draft_ >= 0) ::close(std::exchange(draft_, -1));
  packets_.clear();
  sounds_.clear();
}

std::string Recording::read(off_t offset, size_t most) const {
  const off_t end = checked(lseek(draft_, 0, SEEK_END));
  std::string data(std::min<size_t>(std::max<off_t>(end - offset, 0), most), '\0');
  for (size_t done = 0; done < data.size();)
    done += checked(pread(draft_, data.data() + done, data.size() - done, offset + done));
  return data;
}

std::string Recording::take_bytes() {
  constexpr size_t kMost = 1 << 22;
  return or_give_up([this] {
    if (draft_ < 0) return std::string();
    std::string data = read(taken_, kMost);
    taken_ += std::ssize(data);
    // libav goes on where it was, and so leaves a hole.
    if (data.empty()) checked(ftruncate(draft_, std::min<off_t>(taken_, head_bytes_of(plan_))));
    return data;
  });
}

std::string Recording::head() {
  return or_give_up([this] { return read(0, head_bytes_of(plan_)); });
}

void Recording::keep_bytes() {
  or_give_up([this] {
    if (draft_ >= 0) bytes = read(0, SIZE_MAX);
    close();
  });
}

}  // namespace warpenc::python
