#include "media/files/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "media/base/errors.h"
#include "media/files/file_names.h"

namespace warpenc::media {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string name, bool overwrite)
    : name_(std::move(name)), overwrite_(overwrite), target_(resolved(name_)) {
  if (names_a_stream(name_)) return;
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  if (status.type() == fs::file_type::none) throw std::system_error(error, "cannot write '" + name_ + "'");
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw std::runtime_error(fmt::format("cannot write '{}': it is not a regular file", name_));
  }
  refuse_if_taken();
  create_temporary();
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (nameless_ >= 0) ::close(nameless_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::create_temporary() {
  // Not made from the final name, which may already be as long as a name can be.
  temporary_ = target_.parent_path() / fmt::format(".warpenc-{}-{:08x}.tmp", getpid(), std::random_device()());
  cleanup_.emplace(temporary_);
  // A file that is replaced must not become readable to more people.
  struct stat old {};
  const mode_t mode = stat(target_.c_str(), &old) == 0 ? (old.st_mode & 0666) | 0600 : 0666;
  nameless_ = open(target_.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  path_to_write_ = nameless_ >= 0 ? fmt::format("/proc/self/fd/{}", nameless_) : temporary_;
  if (nameless_ >= 0) return;
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) fail();
  ::close(descriptor);
}

void OutputFile::write(const void* data, size_t size) {
  if (stream_ == nullptr) stream_ = std::fopen(path_to_write().c_str(), "wbe");
  if (stream_ == nullptr || std::fwrite(data, 1, size, stream_) != size) fail();
}

void OutputFile::close() {
  if (stream_ != nullptr && std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  refuse_if_taken();  // It may have appeared during the encode.
  if (nameless_ >= 0 && linkat(AT_FDCWD, path_to_write_.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
  cleanup_.reset();
}

std::string OutputFile::commit_partial() {
  if (is_stream()) return "";
  const std::string whole = name_;
  name_ += ".partial";
  for (int number = 2; access(name_.c_str(), F_OK) == 0; ++number) name_ = fmt::format("{}.{}.partial", whole, number);
  target_ = resolved(name_);
  commit();
  return name_;
}

void OutputFile::refuse_if_taken() const {
  if (!overwrite_ && access(target_.c_str(), F_OK) == 0) {
    throw Refusal(fmt::format("'{}' exists", name_), Remedy::kOverwrite);
  }
}

void OutputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write '" + name_ + "'");
}

}  // namespace warpenc::media
