#include "media/files/output_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "common/atomic_file.h"
#include "media/base/errors.h"

namespace warpenc::media {
namespace {

namespace fs = std::filesystem;

fs::path hidden_name_beside(const fs::path& path) {
  return path.parent_path() / fmt::format(".warpenc-{}-{}.tmp", getpid(), std::random_device()());
}

[[noreturn]] void fail(const std::string& name) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write '" + name + "'");
}

}  // namespace

OutputFolder::OutputFolder(std::string name, bool overwrite, std::function<bool(const std::string&)> is_own)
    : name_(std::move(name)),
      overwrite_(overwrite),
      is_own_(std::move(is_own)),
      target_(resolved(name_)),
      hidden_(hidden_name_beside(target_)),
      cleanup_(hidden_) {
  refuse_if_taken();
  // A folder that is replaced must not become readable to more people.
  struct stat old {};
  const mode_t mode = stat(target_.c_str(), &old) == 0 ? (old.st_mode & 0777) | 0700 : 0777;
  if (mkdir(hidden_.c_str(), mode) != 0) fail(name_);
}

OutputFolder::~OutputFolder() { remove_file_or_folder(hidden_.c_str()); }

void OutputFolder::write(const std::string& file, std::string_view bytes) const {
  const std::string name = name_ + "/" + file;
  std::FILE* stream = std::fopen((hidden_ / file).c_str(), "wbe");
  if (stream == nullptr) fail(name);
  const bool is_written = std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
  if (std::fclose(stream) != 0 || !is_written) fail(name);
}

void OutputFolder::edit(const std::string& file, const std::function<void(int)>& change) const {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen((hidden_ / file).c_str(), "r+be"),
                                                               std::fclose);
  if (!stream) fail(name_ + "/" + file);
  change(fileno(stream.get()));
}

void OutputFolder::commit(const std::function<void()>& commit_index) {
  refuse_if_taken();  // It may have appeared during the encode.
  const fs::path older = hidden_name_beside(target_);
  const Uninterrupted together;
  if (std::rename(target_.c_str(), older.c_str()) != 0 && errno != ENOENT) fail(name_);
  const bool is_named = std::rename(hidden_.c_str(), target_.c_str()) == 0;
  try {
    if (!is_named) fail(name_);
    commit_index();
  } catch (...) {
    if (is_named) std::rename(target_.c_str(), hidden_.c_str());
    std::rename(older.c_str(), target_.c_str());
    throw;
  }
  remove_file_or_folder(older.c_str());
}

void OutputFolder::refuse_if_taken() const {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(target_, error))) return;
  if (!fs::is_directory(target_, error))
    throw std::runtime_error(fmt::format("cannot write '{}': it is not a folder", name_));
  for (const fs::directory_entry& entry : fs::directory_iterator(target_, error)) {
    const std::string file = entry.path().filename();
    if (!fs::is_regular_file(entry.symlink_status()) || !is_own_(file))
      throw std::runtime_error(fmt::format("cannot replace '{}': '{}' in it would be lost", name_, file));
  }
  if (error) throw std::system_error(error, "cannot write '" + name_ + "'");
  if (!overwrite_) throw Refusal(fmt::format("'{}' exists", name_), Remedy::kOverwrite);
}

}  // namespace warpenc::media
