// warpenc._native: the C API, with the GIL released. warpenc/_native.pyi has its types.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>

#include "common/atomic_file.h"
#include "python/tensor.h"
#include "warpenc/warpenc.hpp"

namespace nb = nanobind;

namespace warpenc::python {
namespace {

using Values = std::map<std::string, std::string>;

Settings settings_of(const Values& values) {
  Settings settings;
  for (const auto& [key, value] : values) settings.set(key, value);
  return settings;
}

struct OwnedPacket : warpenc_packet {
  std::string bytes;
  std::string picture;
};

class NativeEncoder {
 public:
  NativeEncoder(const Values& values, bool rewritable)
      : picture_bytes_(std::stoul(values.at("width")) * std::stoul(values.at("height")) * 3 / 2) {
    const nb::gil_scoped_release unlocked;
    Settings settings = settings_of(values);
    settings.set_log([this](warpenc_log_level level, const char* message) {
      if (level == WARPENC_LOG_WARNING) warnings_.emplace_back(message);
    });
    encoder_ = std::make_unique<Encoder>(settings.set_rewritable(rewritable));
    audit_ = std::make_unique<Audit>(*encoder_);
  }
  NativeEncoder(const NativeEncoder&) = delete;
  NativeEncoder& operator=(const NativeEncoder&) = delete;
  ~NativeEncoder() { close(); }

  // In a forked child the encoder's threads are gone, and closing it would wait for them for ever.
  void close() {
    if (getpid() != process_) return static_cast<void>(encoder_.release());  // NOLINT(bugprone-unused-return-value)
    const nb::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    encoder_.reset();
  }

  auto use(const auto& call) {
    const nb::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    if (!encoder_) throw Error(WARPENC_ERROR_STATE, "the encoder is closed");
    return call(*encoder_);
  }

  // Appends to `list`, and returns how many packets that was.
  size_t receive(size_t most, nb::list list) {
    const auto packets = use([&](Encoder& encoder) {
      std::vector<OwnedPacket> ready;
      for (std::optional<warpenc_packet> packet; ready.size() < most && (packet = encoder.receive());) {
        audit_->add(*packet);
        const uint8_t* picture = packet->reconstruction;
        ready.push_back({*packet,
                         {packet->data, packet->data + packet->size},
                         {picture, picture + (picture != nullptr ? picture_bytes_ : 0)}});
      }
      return ready;
    });
    for (const OwnedPacket& packet : packets) {
      const uint64_t* error = packet.squared_error;
      list.append(nb::make_tuple(nb::bytes(packet.bytes.data(), packet.size), packet.pts, packet.dts, packet.duration,
                                 packet.keyframe != 0, packet.disposable != 0, std::string(1, "IPB"[packet.type]),
                                 packet.frame_index, packet.qp, nb::make_tuple(error[0], error[1], error[2]),
                                 nb::bytes(packet.picture.data(), packet.picture.size())));
    }
    return packets.size();
  }

  void correct(int file) {
    use([&](Encoder&) { audit_->correct(file); });
  }

  std::vector<std::string> take_warnings() {
    return use([this](Encoder&) { return std::exchange(warnings_, {}); });
  }

 private:
  pid_t process_ = getpid();
  size_t picture_bytes_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Encoder> encoder_;
  std::unique_ptr<Audit> audit_;
};

void send(NativeEncoder& self, const Tensor& array, const std::array<int, 4>& axes, int first, int count, int channels,
          std::array<float, 2> range, std::optional<uintptr_t> stream, int64_t pts, int64_t duration, bool keyframe) {
  warpenc_tensor tensor = array.describe(axes);
  if (first < 0 || count > tensor.frames - first) throw nb::index_error("the frames lie outside the tensor");
  tensor.data = static_cast<const std::byte*>(tensor.data) + first * tensor.frame_stride;
  tensor.frames = count;
  tensor.channels = static_cast<warpenc_channels>(channels);
  tensor.black = range[0];
  tensor.white = range[1];
  tensor.cuda_stream = reinterpret_cast<void*>(stream.value_or(0));
  tensor.wait = !stream;
  tensor.pts = pts;
  tensor.duration = duration;
  tensor.force_keyframe = keyframe;
  tensor.repeat_edge = 1;
  self.use([&](Encoder& encoder) { encoder.send(tensor); });
}

nb::tuple describe(NativeEncoder& self) {
  std::string headers;
  std::string device;
  const warpenc_stream_info info = self.use([&](Encoder& encoder) {
    const warpenc_stream_info found = encoder.info();
    headers.assign(found.headers, found.headers + found.headers_size);
    device = found.device_name;
    return found;
  });
  return nb::make_tuple(nb::bytes(headers.data(), headers.size()), info.profile, info.level, info.reorder_depth,
                        info.on_gpu != 0, device, info.device_bytes);
}

int create_memory_file() {
  const int file = memfd_create("warpenc", MFD_CLOEXEC);
  if (file >= 0) return file;
  PyErr_SetFromErrno(PyExc_OSError);
  throw nb::python_error();
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("warpenc._errors").attr("of_status")(static_cast<int>(error.status()));
    PyErr_SetString(type.ptr(), error.what());
  } catch (const std::system_error& error) {
    errno = error.code().value();
    PyErr_SetFromErrno(PyExc_OSError);
  }
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("version", warpenc_version);
  // A Python that was built against an old C library, as conda's are, lacks this.
  module.def("create_memory_file", create_memory_file);
  module.def("trim", Context::trim_default, nb::call_guard<nb::gil_scoped_release>());
  module.def("check_settings", [](const Values& values) { settings_of(values); });
  module.def("setting_keys", [] {
    std::vector<std::string> keys;
    for (const warpenc_setting_info& info : setting_infos()) keys.emplace_back(info.key);
    return keys;
  });

  nb::class_<AtomicFile>(module, "AtomicFile")
      .def(nb::init<std::filesystem::path>())
      .def_prop_ro("descriptor", &AtomicFile::descriptor)
      .def("commit", [](AtomicFile& self, const std::filesystem::path& name) { self.commit(name); });

  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<Tensor::Array>(), nb::arg("array").noconvert())
      .def_prop_ro("shape", &Tensor::shape)
      .def_prop_ro("dtype", &Tensor::dtype)
      .def("interleave", &Tensor::interleave)
      .def("overshoot", &Tensor::overshoot, nb::call_guard<nb::gil_scoped_release>());

  nb::class_<NativeEncoder>(module, "Encoder")
      .def(nb::init<const Values&, bool>())
      .def("describe", describe)
      .def("send", send, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg())
      .def("receive", &NativeEncoder::receive)
      .def("reconfigure",
           [](NativeEncoder& self, const Values& values) {
             self.use([&](Encoder& encoder) { encoder.reconfigure(settings_of(values)); });
           })
      .def("flush", [](NativeEncoder& self) { self.use([](Encoder& encoder) { encoder.flush(); }); })
      .def("stage_seconds",
           [](NativeEncoder& self) {
             return self.use([](Encoder& encoder) {
               std::map<std::string, double> seconds;
               for (const warpenc_stage_time& stage : encoder.stage_times()) seconds[stage.name] += stage.seconds;
               return seconds;
             });
           })
      .def("correct", &NativeEncoder::correct)
      .def("take_warnings", &NativeEncoder::take_warnings)
      .def("close", &NativeEncoder::close);
}

}  // namespace
}  // namespace warpenc::python

NB_MODULE(_native, module) { warpenc::python::bind(module); }
