#include "media/files/output_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "media/base/errors.h"
#include "media/files/file_names.h"

namespace warpenc::media {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string name, bool overwrite) : name_(std::move(name)), overwrite_(overwrite) {
  if (names_a_stream(name_)) return;
  std::error_code error;
  const fs::file_status status = fs::status(name_, error);
  if (status.type() == fs::file_type::none) throw std::system_error(error, "cannot write '" + name_ + "'");
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw std::runtime_error(fmt::format("cannot write '{}': it is not a regular file", name_));
  }
  refuse_if_taken();
  cleanup_.emplace(file_.emplace(name_).hidden_name());
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
}

void OutputFile::write(const void* data, size_t size) {
  if (stream_ == nullptr) stream_ = std::fopen(path_to_write().c_str(), "wbe");
  if (stream_ == nullptr || std::fwrite(data, 1, size, stream_) != size) fail();
}

void OutputFile::close() {
  if (stream_ != nullptr && std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
}

void OutputFile::commit() {
  if (is_stream()) return;
  refuse_if_taken();  // It may have appeared during the encode.
  const auto take_name = [&] { file_->commit(name_); };
  folder_ ? folder_->commit(take_name) : take_name();
  cleanup_.reset();
}

std::string OutputFile::commit_partial() {
  if (is_stream()) return "";
  const std::string whole = name_;
  name_ += ".partial";
  // The user did not give this name, so a link that has it is not followed.
  std::error_code error;
  for (int number = 2; fs::exists(fs::symlink_status(name_, error)); ++number) {
    name_ = fmt::format("{}.{}.partial", whole, number);
  }
  commit();
  return name_;
}

void OutputFile::refuse_if_taken() const {
  if (!overwrite_ && access(name_.c_str(), F_OK) == 0) {
    throw Refusal(fmt::format("'{}' exists", name_), Remedy::kOverwrite);
  }
}

void OutputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write '" + name_ + "'");
}

}  // namespace warpenc::media
