#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <string_view>

#include "cli/devices.h"
#include "cli/manual.h"
#include "cli/option_values.h"
#include "media/base/errors.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {
namespace {

using Text = const std::string&;

constexpr const char* kDescription =
    R"(Encodes video to H.264 or MPEG-4 on CUDA cores, or on the CPU with the same result.

  warpenc input.mov -o out.mp4
  warpenc input.mov -o small.mp4 --scale 1280x-2 --seek 1:30 --duration 10
  warpenc input.mov -o upload.mp4 --target-size 25M
  warpenc input.mov -o movie.m3u8
  warpenc input.mov -o shot.mp4 --clips scenes
  warpenc *.avi -o converted/ --preset veryfast --crf 20
  warpenc input.mov -o old-player.avi --codec mpeg4 --qp 4
  warpenc frame%04d.png --fps 24 -o out.mp4
  some-decoder | warpenc - -o out.h264
  warpenc doctor    # Which backend will run, and why
)";

// --dump-yuv and --stats turn these on.
bool is_implied(std::string_view key) { return key == "recon" || key == "psnr" || key == "timing"; }

// Values are taken as they are met, so that the last of --cabac and --no-cabac wins.
void add_setting(CLI::App& app, const warpenc_setting_info& info, Options& options) {
  const std::string group =
      info.codec == nullptr ? "Encoder settings" : fmt::format("Only with --codec {}", info.codec);
  constexpr std::string_view kSwitchValues = "on, off";
  const std::string key = info.key;
  const auto set = [&options, key](Text value) {
    if (key == "device") {
      options.devices = read_devices(value);
      return;
    }
    check_setting(key, value);
    options.settings[key] = value;
  };
  if (info.values == kSwitchValues) {
    const auto set_switch = [set](int64_t count) { set(count > 0 ? "on" : "off"); };
    const std::string help = fmt::format("{}\ndefault: {}", info.help, info.default_value);
    app.add_flag_function(fmt::format("--{0},!--no-{0}", key), set_switch, help)->trigger_on_parse()->group(group);
    return;
  }
  const std::string help =
      fmt::format("{}\nvalues: {}{}\ndefault: {}", info.help, info.values,
                  key == "device" ? ", cuda:all, or a list such as cuda:0,1" : "", info.default_value);
  app.add_option_function<std::string>("--" + key, set, help)->type_name("VALUE")->trigger_on_parse()->group(group);
  if (const std::string_view values = info.values; values.starts_with(kSwitchValues) || values.ends_with("or off")) {
    CLI::Option* off = app.add_flag_callback(
        "--no-" + key, [set] { set("off"); }, fmt::format("The same as --{} off", key));
    off->disable_flag_override()->trigger_on_parse()->group(group);
  }
}

std::vector<OptionHelp> help_of(const CLI::App& app) {
  std::vector<OptionHelp> all;
  for (const CLI::Option* option : app.get_options()) {
    OptionHelp& help = all.emplace_back(
        OptionHelp{{}, option->get_expected_min() > 0 ? option->get_type_name() : "", option->get_description()});
    for (Text name : option->get_snames()) help.names.push_back("-" + name);
    for (Text name : option->get_lnames()) help.names.push_back("--" + name);
  }
  return all;
}

void add_own_options(CLI::App& app, Command& command) {
  Options& options = command.options;
  const auto named = [](Text text) { return text.empty() ? "the name is empty" : ""; };
  const auto add_file = [&](const char* name, auto& path, const char* help) {
    return app.add_option(name, path, help)->type_name("FILE")->check(named);
  };
  const auto add = [&](const char* name, const char* type, const char* help, const std::function<void(Text)>& take) {
    return app.add_option_function<std::string>(name, take, help)->type_name(type)->take_last();
  };
  const auto add_text = [&](const char* name, const char* help, const std::function<std::string()>& text) {
    return app
        .add_flag_callback(
            name, [text] { throw CLI::CallForVersion(text(), 0); }, help)
        ->trigger_on_parse();
  };

  app.set_version_flag("--version", fmt::format("warpenc {}", warpenc_version()));
  add_text("--devices", "List the devices", describe_devices);
  add_text("--man", "Print the manual page", [&app] { return manual_page(kDescription, help_of(app)); });
  add_text("--completion", "Print the completions for bash and zsh",
           [&app] { return completion_script(help_of(app)); });
  add_file("INPUT", command.inputs, "Any video, GIF or image, or a pattern like %04d.png; - for standard input")
      ->required();
  add_file(
      "-o,--output", options.output,
      "An .mp4, .mov, .mkv, .ts, .avi, .h264 or .m4v file, an .m3u8 or .mpd ladder, a folder, or - for standard output")
      ->required();
  add("--muxer", "NAME",
      "mp4, fmp4 (fragmented), mov, mkv, ts, avi, h264 or m4v (both raw), hls or dash, whatever the output's name",
      [&](Text text) { options.container = read_container(text); });
  app.add_flag("--overwrite", options.overwrite, "Replace files that exist");
  app.add_flag("-q,--quiet", command.quiet, "Print only errors");
  add("--input-size", "WxH", "The input is raw frames of this size",
      [&](Text text) { options.input.raw_size = read_input_size(text); });
  add("--input-format", "NAME", "Their pixel format, as FFmpeg names it (default: yuv420p)", [&](Text text) {
    if (av_get_pix_fmt(text.c_str()) == AV_PIX_FMT_NONE) {
      throw media::UsageError(
          fmt::format("input-format \"{}\" is not allowed: use a name from ffmpeg -pix_fmts", text));
    }
    options.input.raw_format = text;
  })->needs("--input-size");
  add("--fps", "RATE", "The rate of raw frames, images, Y4M or a bare stream",
      [&](Text text) { options.input.fps = read_rate("fps", text); });
  add("--output-fps", "RATE", "Drop and repeat frames to make this constant rate",
      [&](Text text) { options.output_fps = read_rate("output-fps", text); });
  add("--seek", "TIME", "Start at this time, as in 90 or 1:30.5",
      [&](Text text) { options.input.seek = read_microseconds("seek", text, 0); });
  add("--duration", "TIME", "Encode only this long",
      [&](Text text) { options.input.duration = read_microseconds("duration", text, 1); });
  add("--frames", "N", "Encode only N frames", [&](Text text) { options.input.frames = read_count("frames", text); });
  add("--crop", "W:H:X:Y", "Take this part of the picture; W:H takes the middle",
      [&](Text text) { options.crop = read_crop(text); });
  add("--scale", "WxH", "Scale to this size, after any crop; a side of -2 follows the other",
      [&](Text text) { options.scale = read_scale(text); });
  add("--clips", "HOW",
      "Cut into numbered files: ranges as in 0-10,1:30-1:45, at times as in 10,25, every:TIME, or scenes[:SHORTEST]",
      [&](Text text) { options.clips = read_clips(text); });
  add("--rungs", "LIST", "The lines of each rung of a ladder, with or without kb/s, as in 1080:5000,720,360",
      [&](Text text) { options.rungs = read_rungs(text); });
  add("--segment", "TIME", "How long a ladder's segments are (default: 4)",
      [&](Text text) { options.segment_length = read_microseconds("segment", text, 1); });
  add("--split", "N", "Encode a long file in parts of about N frames, side by side; or off (default: 2000)",
      [&](Text text) { options.part_frames = text == "off" ? 0 : read_count("split", text); });
  app.add_flag_callback(
      "--no-nvdec", [&options] { options.input.uses_nvdec = false; }, "Decode on the CPU, even where the GPU could");
  add("--decode-threads", "N", "The most threads that decode on the CPU (default: one for each core)", [&](Text text) {
    constexpr int64_t kMost = 16;  // libavcodec advises no more.
    options.input.decode_threads = static_cast<int>(std::min(read_count("decode-threads", text), kMost));
  });
  add("--target-size", "SIZE", "Fit the file in this many bytes, as in 25M, in two passes",
      [&](Text text) { options.target_size = read_byte_count(text); });
  app.add_flag_callback(
      "--no-audio", [&options] { options.audio = false; }, "Leave out the sound");
  add("--metadata", "KEY=VALUE", "Set a tag of the file, or with no value remove it; may be repeated", [&](Text text) {
    options.tags.push_back(read_tag(text));
  })->trigger_on_parse();
  add_file("--dump-yuv", options.dump_yuv, "Write what a decoder will show, as raw yuv420p or yuv420p10le");
  app.add_flag("--stats", options.stats, "Print PSNR and the time of each stage");
  add_file("--stats-json", options.stats_json, "Write those figures as JSON; - for standard output");
}

// In CLI11's order, which is backwards. It would take the name of an input for the strength that --denoise may lack.
std::vector<std::string> arguments_of(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    const std::string next = arguments.empty() ? "" : arguments.back();
    const bool is_strength =
        next == "on" || next == "off" || (!next.empty() && next.find_first_not_of("0123456789") == std::string::npos);
    arguments.emplace_back(argv[i] == std::string_view("--denoise") && !is_strength ? "--denoise=on" : argv[i]);
  }
  return arguments;
}

}  // namespace

std::optional<Command> parse_command_line(int argc, const char* const* argv) {
  Command command;
  Options& options = command.options;
  CLI::App app(kDescription, "warpenc");
  add_own_options(app, command);
  for (const warpenc_setting_info& info : setting_infos()) {
    if (info.describes_input == 0 && !is_implied(info.key)) add_setting(app, info, options);
  }
  try {
    app.parse(arguments_of(argc, argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw media::UsageError(fmt::format("{} (see warpenc --help)", error.what()));
  }
  if (!options.dump_yuv.empty()) options.settings["recon"] = "on";
  if (options.stats || !options.stats_json.empty()) options.settings["psnr"] = options.settings["timing"] = "on";
  options.input.will_shrink = options.scale || options.crop;
  return command;
}

}  // namespace warpenc::cli
