// A file that takes the place of another at one stroke, or not at all. The library, media/ and Python use it.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <system_error>

namespace warpenc {

// With its links followed, even to a file that is yet to be made. One that cannot be resolved stays as it is, and using
// it will then name the cause.
inline std::filesystem::path resolved(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;  // As in Linux.
  std::error_code error;
  fs::path result = fs::absolute(path, error);
  for (int links = 0; links <= kMostLinks; ++links) {
    result = fs::weakly_canonical(result, error);  // It stops at a link whose target is missing.
    if (error) break;
    const fs::path target = fs::read_symlink(result, error);
    if (error) return result;
    result = result.parent_path() / target;
  }
  return path;
}

// It has no name until commit(), so that even SIGKILL leaves nothing. Where the file system has no such files, it has a
// hidden name. Failures throw std::system_error, with "cannot write", the name and the cause.
class AtomicFile {
 public:
  // In the folder of the file that `name` leads to.
  explicit AtomicFile(const std::string& name) {
    const std::filesystem::path target = resolved(name);
    // Not made from the final name, which may already be as long as a name can be.
    hidden_ = target.parent_path() /
              (".warpenc-" + std::to_string(getpid()) + "-" + std::to_string(std::random_device()()) + ".tmp");
    // A file that is replaced must not become readable to more people.
    struct stat old {};
    const bool exists = stat(target.c_str(), &old) == 0;
    if (!exists && errno == ELOOP) fail(name);  // The commit would replace a link that leads nowhere.
    const mode_t mode = exists ? (old.st_mode & 0666) | 0600 : 0666;
    descriptor_ = open(target.parent_path().c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    path_ = "/proc/self/fd/" + std::to_string(descriptor_);
    if (descriptor_ >= 0 && access(path_.c_str(), W_OK) == 0) return;
    if (descriptor_ >= 0) close(descriptor_);  // Without /proc it could never get a name.
    path_ = hidden_;
    descriptor_ = open(hidden_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0) fail(name);
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    close(descriptor_);
    if (getpid() == process_) unlink(hidden_.c_str());  // A child that was forked leaves it to its parent.
  }

  // To open and write it by, until the commit.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  // The only name that it can be left under.
  [[nodiscard]] const std::string& hidden_name() const { return hidden_; }

  // `name` must lead to the same file system as the first.
  void commit(const std::string& name) {
    // A link cannot replace a file, so it takes both steps.
    if (path_ != hidden_ && linkat(AT_FDCWD, path_.c_str(), AT_FDCWD, hidden_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail(name);
    if (std::rename(hidden_.c_str(), resolved(name).c_str()) != 0) fail(name);
  }

 private:
  [[noreturn]] static void fail(const std::string& name) {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), "cannot write '" + name + "'");
  }

  std::string hidden_;
  std::string path_;
  int descriptor_ = -1;
  pid_t process_ = getpid();
};

}  // namespace warpenc
