// warpenc._native: the bindings. Whatever may wait releases the GIL. warpenc/_native.pyi has the types.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "cli/devices.h"
#include "cli/program.h"
#include "media/base/errors.h"
#include "media/read/decoder_loan.h"
#include "python/batch.h"
#include "python/transcoding.h"

namespace nb = nanobind;

namespace warpenc::python {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

auto unlocked(const auto& call) {
  const nb::gil_scoped_release released;
  return call();
}

nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

nb::list take_packets(PacketStream& stream) {
  nb::list list;
  for (const PacketStream::Packet& packet : unlocked([&] { return stream.take_packets(); })) {
    const uint64_t* error = packet.squared_error;
    list.append(nb::make_tuple(bytes_of(packet.bytes), packet.pts, packet.dts, packet.duration, packet.keyframe != 0,
                               packet.disposable != 0, std::string(1, "IPB"[packet.type]), packet.frame_index,
                               packet.qp, nb::make_tuple(error[0], error[1], error[2]), bytes_of(packet.picture)));
  }
  return list;
}

nb::tuple describe(Stream& stream) {
  std::string headers;
  std::string device;
  const warpenc_stream_info info = unlocked([&] {
    return stream.use([&](Encoder& encoder) {
      const warpenc_stream_info found = encoder.info();
      headers.assign(found.headers, found.headers + found.headers_size);
      device = found.device_name;
      return found;
    });
  });
  return nb::make_tuple(bytes_of(headers), info.profile, info.level, info.reorder_depth, info.on_gpu != 0, device,
                        info.device_bytes, info.depth, info.lossless != 0);
}

std::map<std::string, double> stage_seconds(Stream& stream) {
  return stream.use([](Encoder& encoder) {
    std::map<std::string, double> seconds;
    for (const warpenc_stage_time& stage : encoder.stage_times()) seconds[stage.name] += stage.seconds;
    return seconds;
  });
}

const media::Container& container_named(const std::string& name) {
  const auto found = std::ranges::find(media::kContainers, name, &media::Container::name);
  if (found == media::kContainers.end()) throw std::invalid_argument("there is no container " + name);
  return **found;
}

// A message may hold the name of a file, which need not be UTF-8.
nb::object text_of(const std::string& message) { return nb::steal(PyUnicode_DecodeFSDefault(message.c_str())); }

void raise(const char* maker, int code, const std::exception& error) {
  const nb::object made = nb::module_::import_("warpenc._errors").attr(maker)(code, text_of(error.what()));
  PyErr_SetObject(made.type().ptr(), made.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise("of_status", error.status(), error);
  } catch (const std::system_error& error) {
    raise("of_errno", error.code().value(), error);
  } catch (const media::LibavError& error) {
    raise("of_libav_code", error.code(), error);
  } catch (const media::Refusal& error) {
    raise("of_refusal", static_cast<int>(error.remedy()), error);
  } catch (const media::UsageError& error) {
    raise("of_status", WARPENC_ERROR_SETTING, error);
  } catch (const std::invalid_argument& error) {
    raise("of_status", WARPENC_ERROR_ARGUMENT, error);
  } catch (const nb::builtin_exception&) {
    throw;
  } catch (const std::runtime_error& error) {
    raise("of_status", WARPENC_ERROR_INTERNAL, error);
  }
}

std::vector<std::string> texts_of(const std::vector<nb::bytes>& all) {
  std::vector<std::string> texts;
  texts.reserve(all.size());
  for (const nb::bytes& each : all) texts.emplace_back(each.c_str(), each.size());
  return texts;
}

void bind_program(nb::module_& module) {
  module.def("run_program",
             [](const std::vector<nb::bytes>& arguments) { return with_argv(texts_of(arguments), cli::run_program); });
  module.def("read_devices", cli::read_devices);
  module.def("set_memory_budget", Context::set_default_memory_budget);
  module.def("gpu_memories", [] {
    std::vector<uint64_t> bytes;
    for (const warpenc_device_info& gpu : cli::gpus()) bytes.push_back(gpu.memory_bytes);
    return bytes;
  });

  nb::class_<Transcoding>(module, "Transcoding")
      .def("__init__", [](Transcoding* self,
                          const std::vector<nb::bytes>& arguments) { new (self) Transcoding(texts_of(arguments)); })
      .def("run", &Transcoding::run, Unlocked())
      .def("stop", &Transcoding::stop)
      .def("latest",
           [](Transcoding& self) {
             const auto [frames, total, seconds, kilobits_per_second] = self.latest();
             return nb::make_tuple(frames, total, seconds, kilobits_per_second);
           })
      .def("take_notices", [](Transcoding& self) {
        nb::list notices;
        for (const std::string& notice : self.take_notices()) notices.append(text_of(notice));
        return notices;
      });
}

// Each is libav's struct, or empty.
std::vector<media::SideData> hdr_side_data(const nb::bytes& display, const nb::bytes& levels) {
  std::vector<media::SideData> all;
  const auto add = [&](AVPacketSideDataType type, const nb::bytes& bytes) {
    if (bytes.size() > 0) all.push_back({type, {bytes.c_str(), bytes.c_str() + bytes.size()}});
  };
  add(AV_PKT_DATA_MASTERING_DISPLAY_METADATA, display);
  add(AV_PKT_DATA_CONTENT_LIGHT_LEVEL, levels);
  return all;
}

void bind_inputs(nb::module_& module) {
  nb::class_<Sound>(module, "Sound").def_ro("channels", &Sound::channels).def_ro("peak", &Sound::peak);

  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<Tensor::Array>(), nb::arg("array").noconvert())
      .def_prop_ro("shape", &Tensor::shape)
      .def_prop_ro("strides", &Tensor::strides)
      .def_prop_ro("dtype", &Tensor::dtype)
      .def("interleave", &Tensor::interleave, Unlocked())
      .def("extremes", &Tensor::extremes, Unlocked())
      .def("overshoot", &Tensor::overshoot, Unlocked());

  nb::class_<Frames>(module, "Frames")
      .def(nb::init<Tensor, const std::array<int, 4>&, int, std::array<float, 2>, Frames::CudaStream>(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def(nb::init<std::vector<Frames::Plane>, int, int, std::array<int, 2>, std::array<int, 4>, Frames::CudaStream>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<Opening>(module, "Opening")
      .def("__init__",
           [](Opening* self, Values values, std::array<int, 2> fps, std::array<int, 2> timebase,
              const nb::bytes& display, const nb::bytes& levels) {
             new (self) Opening(std::move(values), fps, timebase, hdr_side_data(display, levels));
           })
      .def("check", [](const Opening& self) { settings_of(self.settings).check(); });
}

void bind_streams(nb::module_& module) {
  using Time = std::optional<int64_t>;
  nb::class_<Stream>(module, "Stream")
      .def(
          "send",
          [](Stream& self, const Opening& opening, const Frames& frames, int first, int end, Time pts, Time duration,
             bool keyframe, const nb::bytes& sei) {
            const Timing timing{pts, duration, keyframe, {sei.c_str(), sei.size()}};
            return unlocked([&] { return self.send(opening, frames, first, end, timing); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg())
      .def("drain", &Stream::drain, Unlocked())
      .def("interrupt", &Stream::interrupt)
      .def("close", &Stream::close, Unlocked())
      .def_prop_ro("has_opened", &Stream::has_opened)
      .def_prop_ro("has_warnings", &Stream::has_warnings)
      .def("take_warnings", &Stream::take_warnings, Unlocked())
      .def("describe", describe)
      .def("stage_seconds", stage_seconds, Unlocked())
      .def(
          "reconfigure",
          [](Stream& self, const Values& values) {
            self.use([&](Encoder& encoder) { encoder.reconfigure(settings_of(values)); });
          },
          Unlocked());

  nb::class_<PacketStream, Stream>(module, "PacketStream").def(nb::init<>()).def("take_packets", take_packets);
}

void bind_recordings(nb::module_& module) {
  nb::class_<media::ClipPlan>(module, "ClipPlan")
      .def("__init__", [](media::ClipPlan* self, const std::string& container, int sample_rate, bool flows,
                          bool is_final, const Values& tags) {
        new (self) media::ClipPlan{&container_named(container), sample_rate, flows, is_final, tags};
      });

  nb::class_<Recording, Stream>(module, "Recording")
      .def(nb::init<media::ClipPlan, const std::optional<std::filesystem::path>&>(), nb::arg(), nb::arg().none())
      .def_rw("makes_folders", &Recording::makes_folders)
      .def("create", &Recording::create, Unlocked())
      .def(
          "add_sound", [](Recording& self, Sound& sound) { self.add_sound(std::move(sound)); }, Unlocked())
      .def("write_sound", &Recording::write_sound, Unlocked())
      .def("finish", &Recording::finish, Unlocked())
      .def_prop_ro("has_failed", &Recording::has_failed)
      .def("raise_failure", &Recording::rethrow_failure)
      .def("take_bytes", [](Recording& self) { return bytes_of(unlocked([&] { return self.take_bytes(); })); })
      .def("head", [](Recording& self) { return bytes_of(unlocked([&] { return self.head(); })); })
      .def_prop_ro("kept_bytes", [](const Recording& self) { return bytes_of(self.bytes); })
      .def_prop_ro("descriptor", &Recording::descriptor);

  nb::class_<Batch>(module, "Batch")
      .def(nb::init<size_t>())
      .def(
          "submit",
          [](Batch& self, int64_t number, std::shared_ptr<Recording> recording, std::shared_ptr<const Opening> opening,
             std::vector<std::shared_ptr<const Frames>> frames) {
            self.submit({number, std::move(recording), std::move(opening), std::move(frames)});
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_ro("is_full", &Batch::is_full)
      .def("wait", &Batch::wait, Unlocked())
      .def("collect", &Batch::collect)
      .def("close", &Batch::close, Unlocked());

  nb::class_<Dealer>(module, "Dealer").def(nb::init<>()).def("deal", &Dealer::deal, Unlocked());

  nb::class_<AtomicFile>(module, "AtomicFile")
      .def(nb::init<std::filesystem::path>())
      .def_prop_ro("descriptor", &AtomicFile::descriptor)
      .def("commit", [](AtomicFile& self, const std::filesystem::path& name) { self.commit(name); });
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  media::capture_libav_log();
  module.def("version", warpenc_version);
  module.def(
      "trim",
      [] {
        media::close_spare_decoders();
        return Context::trim_default();
      },
      Unlocked());
  module.def("check_values", [](const Values& values) { settings_of(values); });
  module.def("check_settings", [](const Values& values) { settings_of(values).check(); });
  module.def("setting_keys", [] {
    std::vector<std::string> keys;
    for (const warpenc_setting_info& info : setting_infos()) keys.emplace_back(info.key);
    return keys;
  });
  bind_inputs(module);
  bind_streams(module);
  bind_recordings(module);
  bind_program(module);
}

}  // namespace
}  // namespace warpenc::python

NB_MODULE(_native, module) { warpenc::python::bind(module); }
