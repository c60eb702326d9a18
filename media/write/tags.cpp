#include "media/write/tags.h"

#include <string_view>

namespace warpenc::media {
namespace {

constexpr const char* kStorageTags =
    "major_brand,minor_version,compatible_brands,duration,encoder,vendor_id,timecode,rotate,alpha_mode,"
    "bps,number_of_frames,number_of_bytes,_statistics_tags,_statistics_writing_app,_statistics_writing_date_utc,"
    "itunsmpb,software";
// Writers fill these in unasked, so nobody misses them.
constexpr const char* kRoutineTrackTags = "handler_name,creation_time,stereo_mode,timecode,reel_name,filename,mimetype";

// What libavformat's muxers write. Matroska takes any key.
const char* file_tags_of(const Container& container) {
  if (&container == &kMov)
    return "title,artist,author,album,date,comment,genre,copyright,make,model,location,keywords,xmp,creation_time";
  if (container.is_mov_family()) {
    return "title,artist,album_artist,composer,album,date,comment,genre,copyright,grouping,lyrics,description,synopsis,"
           "show,episode_id,network,keywords,episode_sort,season_number,media_type,hd_video,gapless_playback,"
           "compilation,track,disc,tmpo,location,creation_time";
  }
  if (&container == &kAvi) return "title,artist,album,date,comment,genre,copyright,language,track,encoded_by,timecode";
  if (&container == &kDash) return "title";
  return &container == &kTransportStream ? "title,service_name,service_provider" : "";
}

const char* track_tags_of(const Container& container) {
  if (container.is_mov_family() || &container == &kHls) return "language,title";
  return &container == &kAvi ? "title" : &container == &kTransportStream || &container == &kDash ? "language" : "";
}

// A key may end in a language, as "title-eng" does.
bool is_listed(std::string_view key, const char* list) {
  if (key.size() > 4 && key[key.size() - 4] == '-') key.remove_suffix(4);
  return av_match_name(std::string(key).c_str(), list) != 0;
}

std::vector<const AVDictionaryEntry*> all_tags(const AVDictionary* tags) {
  std::vector<const AVDictionaryEntry*> all;
  for (const AVDictionaryEntry* entry = nullptr;
       (entry = av_dict_get(tags, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr;)
    all.push_back(entry);
  return all;
}

void copy_lasting_tags(const AVDictionary* from, AVDictionary*& to) {
  for (const AVDictionaryEntry* entry : all_tags(from)) {
    if (!is_storage_tag(entry->key)) check(av_dict_set(&to, entry->key, entry->value, 0), "cannot copy a tag");
  }
}

std::vector<std::string> keys_outside(const AVDictionary* tags, const char* list) {
  std::vector<std::string> keys;
  for (const AVDictionaryEntry* entry : all_tags(tags)) {
    if (!is_listed(entry->key, list)) keys.emplace_back(entry->key);
  }
  return keys;
}

}  // namespace

bool is_storage_tag(const std::string& key) { return is_listed(key, kStorageTags); }

void copy_file_tags(const AVDictionary* input, AVFormatContext& output) {
  copy_lasting_tags(input, output.metadata);
  // What libav puts in a transport stream that was given no names.
  if (tag(input, "service_name") == "Service01") av_dict_set(&output.metadata, "service_name", nullptr, 0);
  if (tag(input, "service_provider") == "FFmpeg") av_dict_set(&output.metadata, "service_provider", nullptr, 0);
}

void copy_track_tags(const AVStream& input, AVStream& output) { copy_lasting_tags(input.metadata, output.metadata); }

bool needs_free_keys(const Container& container, const AVFormatContext& output) {
  return container.is_mov_family() && !keys_outside(output.metadata, file_tags_of(container)).empty();
}

std::vector<std::string> unplaced_file_tags(const Container& container, const AVFormatContext& output) {
  if (&container == &kMatroska || container.is_mov_family()) return {};
  return keys_outside(output.metadata, file_tags_of(container));
}

std::vector<std::string> unplaced_track_tags(const Container& container, const AVStream& output) {
  if (&container == &kMatroska) return {};
  std::vector<std::string> keys = keys_outside(output.metadata, track_tags_of(container));
  std::erase_if(keys, [&](const std::string& key) {
    return is_listed(key, kRoutineTrackTags) || tag(output.metadata, key.c_str()) == "und";
  });
  return keys;
}

}  // namespace warpenc::media
