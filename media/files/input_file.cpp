#include "media/files/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace warpenc::media {

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail();
}

InputFile::~InputFile() { close(descriptor_); }

int64_t InputFile::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail();
  return status.st_size;
}

size_t InputFile::read(int64_t offset, void* data, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, static_cast<char*>(data) + done, size - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) done += count;
  }
  return done;
}

std::string InputFile::read_text(int64_t offset, size_t size) const {
  std::string text(size, '\0');
  text.resize(read(offset, text.data(), size));
  return text;
}

void InputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot read '" + path_ + "'");
}

}  // namespace warpenc::media
