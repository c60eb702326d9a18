#include "encoder/rate/pass_file.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "common/atomic_file.h"
#include "encoder/base/error.h"
#include "encoder/base/text.h"

namespace warpenc::rate {
namespace {

constexpr std::string_view kMagic = "warpenc-pass";
constexpr int kVersion = 1;
constexpr std::string_view kKindLetters = "IPB";
constexpr std::string_view kUnnamedCodec = "h264";  // Any other has a line with its name.
constexpr double kMicroseconds = 1e6;

std::string name_of(const std::string& path) { return formatted("pass-file '{}'", path); }

[[noreturn]] void fail_on(const std::string& path, const std::string& cause) {
  throw EncoderError(WARPENC_ERROR_FILE, name_of(path) + " " + cause);
}

std::unique_ptr<std::istream> open_first_pass(const Config& config) {
  if (config.pass_text) return std::make_unique<std::istringstream>(*config.pass_text);
  return std::make_unique<std::ifstream>(config.pass_file);
}

std::string system_cause() { return std::generic_category().message(errno); }

std::string read_word(std::istream& file) {
  std::string word;
  file >> std::setw(32) >> word;
  return word;
}

// Some editors put a byte-order mark before it.
std::string read_magic(std::istream& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string word = read_word(file);
  return word.starts_with(kByteOrderMark) ? word.substr(kByteOrderMark.size()) : word;
}

bool read_frame(std::istream& file, size_t kind, PassFrame& frame) {
  const auto read = [&file] {
    int64_t number = 0;
    if (file >> number && number < 0) file.setstate(std::ios::failbit);
    return number;
  };
  frame.kind = static_cast<Kind>(kind);
  frame.seconds = static_cast<double>(read()) / kMicroseconds;
  for (uint32_t& part : frame.fingerprint) part = static_cast<uint32_t>(read());
  for (double& bits : frame.curve.bits) bits = static_cast<double>(read());
  return !file.fail();
}

// Decoders and filters need not give the same samples twice.
bool are_alike(const Fingerprint& a, const Fingerprint& b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return 50 * std::abs(x - y) <= std::max(x, y); });
}

int64_t rounded(double value) { return static_cast<int64_t>(std::min(value, 1e18) + 0.5); }  // NOLINT: never negative

}  // namespace

FirstPass::FirstPass(const Config& config)
    : name_(config.pass_text ? "the first pass's log" : name_of(config.pass_file)) {
  const std::unique_ptr<std::istream> stream = open_first_pass(config);
  std::istream& file = *stream;
  if (!file) refuse(formatted("cannot be read: {}; pass 1 writes it", system_cause()));
  file.imbue(std::locale::classic());
  const auto refuse_damage = [&] {
    refuse(file.eof() ? "is cut off" : formatted("is damaged after {} frames", frames_.size()));
  };
  const std::string magic = read_magic(file);
  if (magic.starts_with("\xFF\xFE") || magic.starts_with("\xFE\xFF")) refuse("is in UTF-16: save it as UTF-8");
  if (magic != kMagic && !(file.eof() && kMagic.starts_with(magic))) refuse("is not one of warpenc's");
  int version = 0;
  if (file >> version && version != kVersion) {
    refuse(formatted("has version {}, and this warpenc reads version {}", version, kVersion));
  }
  int width = 0;
  int height = 0;
  Rational fps;
  if (!(file >> width >> height >> fps.num >> fps.den) || file.eof()) refuse_damage();
  if (width != config.width || height != config.height || fps.num != config.fps.num || fps.den != config.fps.den) {
    refuse(formatted("belongs to another input: {}x{} at {}/{} frames/s, where this is {}x{} at {}/{}", width, height,
                     fps.num, fps.den, config.width, config.height, config.fps.num, config.fps.den));
  }
  std::string word = read_word(file);
  if (file.eof()) refuse_damage();
  const bool names_codec =
      word.size() > 3 && std::ranges::all_of(word, [](unsigned char each) { return std::isalnum(each) != 0; });
  if (const std::string_view codec = names_codec ? std::string_view(word) : kUnnamedCodec;
      codec != config.codec->name) {
    refuse(formatted("belongs to the codec {}: run pass 1 again", codec));
  }
  if (names_codec) word = read_word(file);
  for (; word != "end"; word = read_word(file)) {
    PassFrame frame;
    const size_t kind = word.size() == 1 ? kKindLetters.find(word) : std::string::npos;
    if (kind == std::string::npos || !read_frame(file, kind, frame)) refuse_damage();
    frames_.push_back(frame);
  }
  if (size_t count = 0; !(file >> count) || count != frames_.size()) refuse_damage();

  rests_.resize(frames_.size() + 1);
  for (size_t i = frames_.size(); i-- > 0;) {
    rests_[i] = rests_[i + 1];
    rests_[i].curve.add(frames_[i].curve);
    rests_[i].seconds += frames_[i].seconds;
  }
  // As if a tenth of the stream had already gone as foreseen.
  foreseen_ = spent_ = 1 + rests_[0].seconds * static_cast<double>(config.rate.bitrate) / 10;
}

void FirstPass::refuse(const std::string& cause) const { throw EncoderError(WARPENC_ERROR_FILE, name_ + " " + cause); }

void FirstPass::inform(FrameForecast& frame) const {
  if (frame.index >= std::ssize(frames_)) {
    refuse(formatted("belongs to another input: it has {} frames, and this has more", frames_.size()));
  }
  const PassFrame& seen = frames_[frame.index];
  if (!are_alike(seen.fingerprint, frame.fingerprint)) {
    refuse(formatted("belongs to another input: frame {} shows something else", frame.index));
  }
  if (seen.kind != frame.kind) return;
  for (int i = 0; i < Curve::kPoints; ++i) frame.steady.bits[i] = std::max(seen.curve.bits[i] - frame.fixed_bits, 1.0);
}

void FirstPass::check_length(int64_t frames) const {
  if (frames == std::ssize(frames_)) return;
  refuse(formatted("belongs to another input: it has {} frames, and this has {}", frames_.size(), frames));
}

void FirstPass::compare(int64_t frame, double qp, double bits) {
  foreseen_ += frames_[frame].curve.at(qp);
  spent_ += bits;
}

FirstPass::Rest FirstPass::rest(int64_t frame) const {
  Rest rest = rests_[frame];
  rest.curve.scale(spent_ / foreseen_);
  return rest;
}

PassWriter::PassWriter(const Config& config) : path_(config.pass_text ? "" : config.pass_file) {
  namespace fs = std::filesystem;
  header_ =
      formatted("{} {}\n{} {} {} {}\n", kMagic, kVersion, config.width, config.height, config.fps.num, config.fps.den);
  if (config.codec->name != kUnnamedCodec) header_ += formatted("{}\n", config.codec->name);
  if (config.pass_text) return;
  std::error_code missing;
  if (fs::exists(path_, missing)) {
    if (!fs::is_regular_file(path_, missing)) fail_on(path_, "is not a regular file");
    std::ifstream old(path_);
    if (!kMagic.starts_with(read_magic(old)))
      fail_on(path_, "exists and is not one of warpenc's: remove it or name another");
  }
  if (access(resolved(path_).parent_path().c_str(), W_OK) != 0) fail_on(path_, "cannot be written: " + system_cause());
}

// B-frames are scaled to their true size together: one small frame says little of its size at another QP.
void PassWriter::add(const Attempt& attempt, const Account& account) {
  const GroupForecast& group = attempt.forecast;
  std::array<double, kKinds> forecast{1, 1, 1};
  std::array<double, kKinds> actual{1, 1, 1};
  for (size_t i = 0; i < group.frames.size() && !attempt.blank; ++i) {
    const FrameForecast& frame = group.frames[i];
    forecast[frame.kind] += account.unscaled_bits(frame, attempt.qp);
    actual[frame.kind] += std::max(attempt.sizes[i] - frame.fixed_bits, 0.0);
  }
  frames_.resize(group.anchor().index + 1);
  for (const FrameForecast& frame : group.frames) {
    const double seconds = group.terms[frame.index - group.first_index()].time.seconds;
    PassFrame& noted = frames_[frame.index] = {frame.kind, seconds, frame.fingerprint, {}};
    // Much of a size far above the forecast is vectors and modes, which follow the QP little.
    constexpr double kMostOfResidual = 1.5;
    const double ratio = actual[frame.kind] / forecast[frame.kind];
    const double scale = std::min(ratio, std::sqrt(kMostOfResidual * ratio));
    noted.curve.bits.fill(frame.fixed_bits + (ratio - scale) * frame.steady.at(attempt.qp));
    noted.curve.add(frame.steady, scale);
  }
}

std::string PassWriter::commit() {
  std::string text = header_;
  for (const PassFrame& frame : frames_) {
    std::array<int64_t, Curve::kPoints> bits{};
    std::ranges::transform(frame.curve.bits, bits.begin(), rounded);
    text += formatted("{} {} {} {}\n", kKindLetters[frame.kind], rounded(frame.seconds * kMicroseconds),
                      fmt::join(frame.fingerprint, " "), fmt::join(bits, " "));
  }
  text += formatted("end {}\n", frames_.size());
  if (path_.empty()) return text;
  try {
    AtomicFile whole(path_);
    std::ofstream file(whole.path());
    file << text;
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category());
    whole.commit(path_);
  } catch (const std::system_error& error) {
    fail_on(path_, "cannot be written: " + error.code().message());
  }
  return "";
}

}  // namespace warpenc::rate
