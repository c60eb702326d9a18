// Brings host pictures onto a GPU. One is copied into a pinned buffer while another uploads.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "encoder/input/device_buffer.h"
#include "encoder/input/picture.h"

namespace warpenc {

class Stager {
 public:
  // Buffers of `loan_bytes` can be borrowed.
  Stager(runtime::Device& device, size_t loan_bytes, int threads);

  [[nodiscard]] int max_loans() const { return device_.backend().is_gpu() ? 12 : 2; }
  uint8_t* borrow();
  void give_back(const uint8_t* buffer);

  // Ends the picture's loan, if it has one. The result is on the device, and serves until the next call.
  InputPicture upload(InputPicture picture, runtime::Stream& stream);

 private:
  struct Staging {
    uint8_t* bytes;
    size_t size;
    std::unique_ptr<runtime::Event> uploaded;  // Null before its first upload.
  };

  Staging take_staging(size_t size);
  uint8_t* send_newest(size_t size, runtime::Stream& stream);

  runtime::Device& device_;
  size_t loan_bytes_;
  int threads_;
  std::shared_ptr<runtime::ThreadPool> copiers_;
  DeviceBuffer<uint8_t> landing_;
  std::deque<Staging> free_;  // The one that was uploaded longest ago comes first.
  std::vector<Staging> lent_;
};

}  // namespace warpenc
