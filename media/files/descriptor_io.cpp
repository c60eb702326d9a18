#include "media/files/descriptor_io.h"

#include <unistd.h>

#include <cerrno>

namespace warpenc::media {

DescriptorIo::DescriptorIo(int file, AVFormatContext& context) : file_(file), context_(context) {
  context.pb = allocated(open(writer_, /*writes=*/true));
  context.opaque = this;
  context.io_open = [](AVFormatContext* owner, AVIOContext** opened, const char*, int, AVDictionary**) {
    Cursor& reader = static_cast<DescriptorIo*>(owner->opaque)->reader_;
    reader.offset = 0;
    *opened = open(reader, /*writes=*/false);
    return *opened != nullptr ? 0 : AVERROR(ENOMEM);
  };
  context.io_close2 = [](AVFormatContext*, AVIOContext* opened) {
    close(opened);
    return 0;
  };
}

DescriptorIo::~DescriptorIo() {
  close(context_.pb);
  context_.pb = nullptr;
}

int DescriptorIo::Cursor::advance(ssize_t count) {
  if (count < 0) return AVERROR(owner->error_ = errno);
  offset += count;
  return static_cast<int>(count);
}

AVIOContext* DescriptorIo::open(Cursor& cursor, bool writes) {
  constexpr int kBufferBytes = 1 << 16;
  const auto read = [](void* opaque, uint8_t* bytes, int size) {
    Cursor& at = *static_cast<Cursor*>(opaque);
    const int count = at.advance(TEMP_FAILURE_RETRY(pread(at.owner->file_, bytes, size, at.offset)));
    return count == 0 ? AVERROR_EOF : count;
  };
  // The bytes are const from FFmpeg 7 on.
  const auto write = [](void* opaque, auto* bytes, int size) {
    Cursor& at = *static_cast<Cursor*>(opaque);
    for (int done = 0, count = 0; done < size; done += count) {
      count = at.advance(TEMP_FAILURE_RETRY(pwrite(at.owner->file_, bytes + done, size - done, at.offset)));
      if (count < 0) return count;
    }
    return size;
  };
  const auto seek = [](void* opaque, int64_t offset, int whence) -> int64_t {
    return whence == SEEK_SET ? static_cast<Cursor*>(opaque)->offset = offset : AVERROR(ENOSYS);
  };
  auto* buffer = static_cast<uint8_t*>(av_malloc(kBufferBytes));
  AVIOContext* file =
      buffer != nullptr ? avio_alloc_context(buffer, kBufferBytes, writes, &cursor, read, write, seek) : nullptr;
  if (file == nullptr) av_free(buffer);
  return file;
}

void DescriptorIo::close(AVIOContext* file) {
  av_freep(static_cast<void*>(&file->buffer));
  avio_context_free(&file);
}

}  // namespace warpenc::media
