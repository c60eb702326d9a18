// Lets libavformat write through a descriptor that is open already.
#pragma once

#include <cstdint>

#include "media/base/libav.h"

namespace warpenc::media {

// libav would open the file again by its name, and so take a second descriptor for each of hundreds of files.
class DescriptorIo {
 public:
  // `file` is seekable, and open to read and write. It and the context must outlive this.
  DescriptorIo(int file, AVFormatContext& context);
  DescriptorIo(const DescriptorIo&) = delete;
  DescriptorIo& operator=(const DescriptorIo&) = delete;
  ~DescriptorIo();

  // The errno of a read or write that failed, or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  struct Cursor {
    DescriptorIo* owner;
    int64_t offset = 0;

    int advance(ssize_t count);
  };

  static AVIOContext* open(Cursor& cursor, bool writes);
  static void close(AVIOContext* file);

  int file_;
  AVFormatContext& context_;
  Cursor writer_{this};
  Cursor reader_{this};  // MP4's muxer reads the file back, to move the index to the front.
  int error_ = 0;
};

}  // namespace warpenc::media
