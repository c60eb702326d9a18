/* warpenc: a video encoder that runs on CUDA cores, or on the CPU with the same output.
 *
 *   warpenc_settings* settings = warpenc_settings_create();
 *   warpenc_settings_set(settings, "width", "1920");  ... "height", "fps", "crf" ...
 *   warpenc_open(NULL, settings, &encoder);
 *   for each frame:  warpenc_send_frame(); then warpenc_receive_packet() until WARPENC_AGAIN
 *   warpenc_flush(); then warpenc_receive_packet() until WARPENC_END
 *   warpenc_close(encoder);
 *
 * Errors. A call that fails returns a negative status, and warpenc_last_error() gives the cause.
 * Threads. Use an encoder from one thread at a time; it need not be the same thread. Encoders are independent.
 * Structs. Zero a struct, then set its `struct_size` to its sizeof. Later versions only add fields at the end,
 * and zero always keeps the earlier behaviour.
 */
#ifndef WARPENC_WARPENC_H
#define WARPENC_WARPENC_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define WARPENC_API __attribute__((visibility("default")))
#else
#define WARPENC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this header is C. */

typedef enum warpenc_status {
  WARPENC_OK = 0,
  WARPENC_AGAIN = 1,           /* No packet is ready: send another frame, or flush. See also the notify callback. */
  WARPENC_END = 2,             /* The encoder is flushed and every packet has been received. */
  WARPENC_ERROR_SETTING = -1,  /* An unknown key, a value out of range, or settings that contradict each other. */
  WARPENC_ERROR_ARGUMENT = -2, /* A null pointer or a frame that does not fit. The encoder is still usable. */
  WARPENC_ERROR_STATE = -3,    /* A call out of order, such as a frame after the flush. */
  WARPENC_ERROR_DEVICE = -4,   /* The device asked for is missing, or it failed. */
  WARPENC_ERROR_MEMORY = -5,   /* Host, pinned or GPU memory ran out. */
  WARPENC_ERROR_INTERNAL = -6,
  WARPENC_ERROR_FILE = -7 /* A file cannot be read or written, or the pass file is damaged or of another input. */
} warpenc_status;

/* The library's version, as "major.minor.patch". */
WARPENC_API const char* warpenc_version(void);

/* The cause of the last failure on this thread. Valid until the next failure on this thread. */
WARPENC_API const char* warpenc_last_error(void);

/* ---- Settings ---- */

/* The "codec" setting chooses: "h264", or "mpeg4" for MPEG-4 Part 2. */
typedef enum warpenc_codec { WARPENC_CODEC_H264 = 0, WARPENC_CODEC_MPEG4 = 1 } warpenc_codec;

typedef struct warpenc_settings warpenc_settings;

typedef struct warpenc_setting_info {
  const char* key;
  const char* values;        /* What is allowed, such as "0 to 51" or "cpu, cuda". */
  const char* default_value; /* For help texts. Empty where the setting is required. */
  const char* help;
  int describes_input; /* Non-zero for size, rate, aspect and colour, which a front end takes from its input. */
  const char* codec;   /* The only value of "codec" that has this setting, or NULL if all do. */
} warpenc_setting_info;

/* The setting at `index`, from 0, or NULL past the last. The result is static. */
WARPENC_API const warpenc_setting_info* warpenc_setting_at(size_t index);

/* Returns NULL if memory ran out. "width" and "height" must be set; all else has a default. */
WARPENC_API warpenc_settings* warpenc_settings_create(void);
WARPENC_API void warpenc_settings_destroy(warpenc_settings* settings);

/* Checks and stores one value. The order of calls does not matter: the preset applies first, then the tune, then
 * the other keys, then the profile's limits. Setting a key again replaces its value. */
WARPENC_API warpenc_status warpenc_settings_set(warpenc_settings* settings, const char* key, const char* value);

/* The same for a key of x264's (those of x264_param_parse) or of warpenc's, as x264 would take it: with underscores,
 * a "no-" prefix or a NULL value for a switch, and numbers cut to their range. Of "crf", "qp" and "bitrate" the last
 * holds. From then on the open settles contradictions as x264 does, with a warning where it would have refused them.
 * A key of x264's that has no counterpart also gets a warning. */
WARPENC_API warpenc_status warpenc_settings_set_x264(warpenc_settings* settings, const char* key, const char* value);

/* Checks the settings as a whole, as the open will, but with no device, no file and no warnings. While "width" and
 * "height" are unset it leaves out what depends on them, so a user's choices can be checked before the input is known.
 */
WARPENC_API warpenc_status warpenc_settings_check(const warpenc_settings* settings);

/* What a key comes to once the preset, the tune, the other keys and the level have applied: "on" or "off" for a switch,
 * and a plain number for one. It fails as the check does. The text is valid until this thread calls it again. */
WARPENC_API warpenc_status warpenc_settings_get(const warpenc_settings* settings, const char* key, const char** value);

/* Keeps the statistics of the "pass" setting in memory, unless "pass-file" is set. `text` is what the pass before
 * left, or "" for a first pass, and is copied. See warpenc_get_pass_text. */
WARPENC_API warpenc_status warpenc_settings_set_pass_text(warpenc_settings* settings, const char* text);

typedef enum warpenc_log_level { WARPENC_LOG_WARNING = 1, WARPENC_LOG_INFO = 2 } warpenc_log_level;
typedef void (*warpenc_log_callback)(void* user, warpenc_log_level level, const char* message);

/* Messages are single lines with no newline, delivered during the encoder's calls, on the calling thread. By default
 * warnings go to standard error. A NULL callback drops them. */
WARPENC_API void warpenc_settings_set_log(warpenc_settings* settings, warpenc_log_callback callback, void* user);

/* Makes the encoder work in this CUcontext. Without it, the encoder uses the primary context of its device. Either
 * way, every call leaves the thread's current context as it was. The context must outlive the encoder, and
 * nothing in it is kept after the close. */
WARPENC_API void warpenc_settings_set_cuda_context(warpenc_settings* settings, void* cuda_context);

/* Non-zero promises that the caller will correct the finished stream with warpenc_audit_correct. */
WARPENC_API void warpenc_settings_set_rewritable(warpenc_settings* settings, int rewritable);

typedef void (*warpenc_notify_callback)(void* user);

/* Lets one thread serve many encoders. With a callback, a send or a receive that would wait returns WARPENC_AGAIN, and
 * has then done nothing. The callback is called once that call is worth repeating, or the encoder has failed, and may
 * be called at other times. It runs on any thread, perhaps within a call of another encoder's, but never after the
 * close. It must be quick, and may call no function of this library: let it note the encoder, and wake your loop. */
WARPENC_API void warpenc_settings_set_notify(warpenc_settings* settings, warpenc_notify_callback callback, void* user);

/* ---- Contexts ---- */

/* What encoders share: host threads, and for each device an engine, which puts their pictures into shared launches, and
 * its memory. What closed encoders leave makes the next open quick. An encoder keeps its context alive, so it may be
 * destroyed at any time. Several threads may use a context at once. */
typedef struct warpenc_context warpenc_context;

/* `threads` is 0 for as many as the process may use. */
WARPENC_API warpenc_status warpenc_context_create(int threads, warpenc_context** context);
WARPENC_API void warpenc_context_destroy(warpenc_context* context);

/* The most memory that the context's encoders take on each device, or 0 for the default. `context` is NULL for the
 * default one. An encoder that does not fit waits in its first send until earlier ones have closed. Where that cannot
 * help, it fails with WARPENC_ERROR_MEMORY: it is too large alone, or is live, or no open one has had a frame for ten
 * seconds. The default is 3,200 MB, or half of the free memory if that is less. It grows where waiting cannot help. */
WARPENC_API warpenc_status warpenc_context_set_memory_budget(warpenc_context* context, uint64_t bytes);

/* Frees the GPU, pinned and host memory that the context keeps from closed encoders, and returns how many bytes that
 * was. `context` is NULL for the default one. Open encoders are not affected. It may wait for all work on the GPU. */
WARPENC_API uint64_t warpenc_context_trim(warpenc_context* context);

/* ---- Devices ---- */

typedef struct warpenc_device_info {
  size_t struct_size;
  char name[256];
  uint64_t memory_bytes;
  int compute_capability; /* 90 for 9.0. */
} warpenc_device_info;

/* The GPU that "cuda:index" names, or WARPENC_END past the last. WARPENC_ERROR_DEVICE says why there is none at all. */
WARPENC_API warpenc_status warpenc_get_device(int index, warpenc_device_info* info);

/* ---- Frames and packets ---- */

typedef enum warpenc_format {
  WARPENC_FORMAT_I420 = 0, /* Planes Y, Cb, Cr. */
  WARPENC_FORMAT_NV12 = 1, /* Planes Y, CbCr. */
  /* These have little-endian words, which are dithered to 8 bits unless "output-depth" is 10. */
  WARPENC_FORMAT_I010 = 2, /* As I420, with 10 bits at the low end: FFmpeg's yuv420p10le. */
  WARPENC_FORMAT_P010 = 3  /* As NV12, with 10 bits or more at the high end. */
} warpenc_format;

typedef enum warpenc_range {
  WARPENC_RANGE_UNSPECIFIED = 0,
  WARPENC_RANGE_LIMITED = 1,
  WARPENC_RANGE_FULL = 2
} warpenc_range;

/* Colour tags. All five have the numbers that FFmpeg gives them. */
typedef struct warpenc_colour {
  int primaries; /* The code points of H.273, as are the next two. 2 is unspecified, and in a frame so is 0. */
  int transfer;
  int matrix;
  warpenc_range range;
  int chroma_location; /* 0 is unspecified. Else it is one more than the "chromaloc" setting's number. */
} warpenc_colour;

typedef struct warpenc_timecode {
  int hours;
  int minutes;
  int seconds;
  int frames;     /* 0 to 255. */
  int drop_frame; /* Non-zero for NTSC's drop-frame counting. */
} warpenc_timecode;

typedef enum warpenc_memory { WARPENC_MEMORY_HOST = 0, WARPENC_MEMORY_CUDA = 1 } warpenc_memory;

/* An SEI message (Annex D of H.264), such as captions: type 4, with a payload that starts at the T.35 country code. */
typedef struct warpenc_sei {
  int type; /* 2 to 65535, but not 6: the encoder writes buffering periods, picture timing and recovery points. */
  const uint8_t* payload; /* Without emulation prevention. */
  size_t size;            /* At most 1 MiB. */
} warpenc_sei;

typedef struct warpenc_frame {
  size_t struct_size;
  warpenc_format format;
  warpenc_memory memory;
  int width; /* Must be the encoder's, unless the "crop" or "scale" setting brings it to that. */
  int height;
  void* planes[4];      /* Any alignment. The encoder only reads them. */
  ptrdiff_t pitches[4]; /* Bytes from a row to the next: at least a row's length, negative for bottom-up. */
  void* cuda_stream;    /* For GPU frames: the stream that fills the frame. NULL is the legacy default stream. */
  int64_t pts;          /* In units of the "timebase" setting. Must rise strictly. */
  int64_t duration;     /* In the same units; 0 means one frame at the "fps" setting. */
  void* tag;            /* Comes back with this frame's packet. */
  int force_keyframe;   /* Non-zero makes this frame an IDR picture. */
  /* The rest is in host memory, and has been copied when the frame is sent. */
  const warpenc_sei* sei; /* Goes into this frame's packet, in order. H.264 only. */
  size_t sei_count;
  /* NULL, or what to add to the QP of each 16x16 macroblock, from -51 to 51: (width + 15) / 16 values for each of
   * (height + 15) / 16 rows. Negative gives a region more bits. The scale is H.264's for MPEG-4 too, so 6 doubles
   * the quantiser. */
  const int8_t* qp_offsets;
  /* What this frame holds, where that is not what the settings say. It is converted to the stream's colour. */
  warpenc_colour colour;
  int peak_nits; /* For tone mapping PQ: the light of the video's brightest pixel (MaxCLL), or 0 for 1,000. */
  /* Stands for the primaries and the transfer of an SDR frame, unless the "keep-color" setting is on. A profile that is
   * not made of a matrix and curves is refused. */
  const uint8_t* icc_profile;
  size_t icc_profile_size;
  /* The shape of a pixel from this frame on, or 0 and 0 for no change. A change makes the frame a keyframe. */
  int sar_width;
  int sar_height;
  const warpenc_timecode* timecode; /* NULL, or with the "timecodes" setting this frame's. */
} warpenc_frame;

typedef enum warpenc_channels {
  WARPENC_CHANNELS_RGB = 0, /* Also RGBA: alpha is never read. */
  WARPENC_CHANNELS_BGR = 1, /* Also BGRA. */
  WARPENC_CHANNELS_GREY = 2
} warpenc_channels;

typedef enum warpenc_sample_type {
  WARPENC_SAMPLE_UINT8 = 0,
  WARPENC_SAMPLE_FLOAT16 = 1,
  WARPENC_SAMPLE_BFLOAT16 = 2,
  WARPENC_SAMPLE_FLOAT32 = 3,
  WARPENC_SAMPLE_FLOAT64 = 4,
  WARPENC_SAMPLE_UINT16 = 5
} warpenc_sample_type;

/* A batch of RGB or grey frames. They are converted with the matrix and range that the stream is tagged with, so open
 * the encoder with the "rgb" setting. A lossless encoder takes only grey integers. */
typedef struct warpenc_tensor {
  size_t struct_size;
  const void* data; /* The first channel of the first pixel. */
  warpenc_memory memory;
  warpenc_channels channels;
  warpenc_sample_type type;
  int frames;
  int width;
  int height;
  /* In bytes, and multiples of the sample's size. They may be negative, and 0 repeats one value. */
  ptrdiff_t frame_stride;
  ptrdiff_t row_stride;
  ptrdiff_t pixel_stride;
  ptrdiff_t channel_stride;
  /* Values outside these are clamped, and NaN is black. If both are 0, white is 255 for bytes, 65535 for 16-bit
   * integers and 1 for floats. */
  float black;
  float white;
  void* cuda_stream;  /* As for a frame. */
  int64_t pts;        /* Of the first frame. The others follow at steps of the duration. */
  int64_t duration;   /* Of each; 0 means one frame at the "fps" setting. */
  int force_keyframe; /* For the first frame. */
  int repeat_edge;    /* Non-zero makes an odd side even, with a copy of its last row or column. */
  int wait;           /* Non-zero returns only when GPU memory has been read, so that any stream may then reuse it. */
} warpenc_tensor;

typedef enum warpenc_picture_type {
  WARPENC_PICTURE_I = 0,
  WARPENC_PICTURE_P = 1,
  WARPENC_PICTURE_B = 2
} warpenc_picture_type;

/* One picture with its start codes: an access unit in Annex B form, or a VOP. A keyframe begins with the headers. */
typedef struct warpenc_packet {
  size_t struct_size;
  const uint8_t* data;
  size_t size;
  int64_t pts;
  int64_t dts; /* Rises strictly and never passes pts; the first few lie before the first pts. */
  int64_t duration;
  void* tag;
  int64_t frame_index; /* The frame's place in display order, from 0. */
  warpenc_picture_type type;
  int keyframe;              /* Decoding can start here: an IDR picture, or a recovery point of intra refresh. */
  int disposable;            /* No other picture is predicted from this one. */
  double qp;                 /* The mean over the picture's macroblocks, as the "qp" setting counts. */
  uint64_t squared_error[3]; /* Y, Cb, Cr against the input, with the "psnr" setting; else 0. */
  /* With the "recon" setting, what a decoder will show: packed I420, or at 10 bits I010. Else NULL. */
  const uint8_t* reconstruction;
  int sar_width; /* The shape of a pixel that the headers give this picture, or 0 and 1 for none. */
  int sar_height;
} warpenc_packet;

/* ---- Encoding ---- */

typedef struct warpenc_encoder warpenc_encoder;

/* Checks the settings as a whole, and picks the device. `context` is NULL for the default one. The
 * settings are copied. On failure *encoder is NULL. */
WARPENC_API warpenc_status warpenc_open(warpenc_context* context, const warpenc_settings* settings,
                                        warpenc_encoder** encoder);

/* Drops whatever is pending and frees the encoder. Its memory goes to its context. NULL is allowed. */
WARPENC_API void warpenc_close(warpenc_encoder* encoder);

/* Facts that are fixed at open, but for the memory. The pointers are valid until the encoder is closed. */
typedef struct warpenc_stream_info {
  size_t struct_size;
  const uint8_t* headers; /* For a container's global header: SPS and PPS in Annex B form, or VOS, VO and VOL. */
  size_t headers_size;
  int profile;       /* profile_idc, or the upper half of MPEG-4's profile_and_level_indication. */
  int level;         /* level_idc, or the lower half. */
  int reorder_depth; /* The most pictures that can precede another in the stream and follow it on screen. */
  int on_gpu;
  const char* device_name; /* The card's name, or "CPU". */
  int threads;
  int max_borrowed_frames;
  uint64_t device_bytes; /* The memory that the encoder has needed on its device so far. */
  uint64_t pinned_bytes;
  int64_t bitrate; /* In bit/s, as is the next. All three are 0 where they do not apply. */
  int64_t max_bitrate;
  int64_t buffer_size; /* In bits. */
  warpenc_codec codec;
  warpenc_colour colour; /* Of the coded pictures, for the container. With "input-color" it may not be the input's. */
  int depth;             /* Bits in a sample: 8 or 10. */
  int lossless;
} warpenc_stream_info;

WARPENC_API warpenc_status warpenc_get_stream_info(const warpenc_encoder* encoder, warpenc_stream_info* info);

/* Takes one frame, and blocks while the pipeline is full. A host frame has been copied when the call returns. A GPU
 * frame is read in order on its `cuda_stream`, so later work on that stream may overwrite or free it. Under the
 * zerolatency tune, the frame's packet is ready when the call returns. */
WARPENC_API warpenc_status warpenc_send_frame(warpenc_encoder* encoder, const warpenc_frame* frame);

/* The same for each frame of a tensor. If the tensor is refused, none of its frames has been taken. */
WARPENC_API warpenc_status warpenc_send_tensor(warpenc_encoder* encoder, const warpenc_tensor* tensor);

/* Changes the rate from the next frame on, with no keyframe. Keys that are not set in `changes` keep their values, and
 * only "crf", "qp", "bitrate", "vbv-maxrate", "vbv-bufsize", "qpmin" and "qpmax" may get new ones. The kind of rate
 * control cannot change. After WARPENC_ERROR_SETTING the encoder goes on as it was. */
WARPENC_API warpenc_status warpenc_reconfigure(warpenc_encoder* encoder, const warpenc_settings* changes);

/* Lends a pinned buffer, which saves warpenc_send_frame its copy. Set `struct_size` and an 8-bit `format`; the call
 * fills in the size, planes and pitches. The planes are packed and follow each other without a gap. Any thread may fill
 * them. Then set the timestamps and send the frame, or hand it back with warpenc_return_frame; either ends the loan.
 * Asking for more than `max_borrowed_frames` at once is WARPENC_ERROR_STATE. */
WARPENC_API warpenc_status warpenc_borrow_frame(warpenc_encoder* encoder, warpenc_frame* frame);
WARPENC_API warpenc_status warpenc_return_frame(warpenc_encoder* encoder, const warpenc_frame* frame);

/* Gives the next packet in decoding order, or WARPENC_AGAIN if it is not ready. After the flush it waits for a frame
 * that was sent. The packet's pointers are valid until the next warpenc_receive_packet or warpenc_close. Packets that
 * are not received pile up in memory. A pass file is complete once this has returned WARPENC_END. */
WARPENC_API warpenc_status warpenc_receive_packet(warpenc_encoder* encoder, warpenc_packet* packet);

/* Ends the input, and returns at once. Flushing again does nothing. */
WARPENC_API warpenc_status warpenc_flush(warpenc_encoder* encoder);

/* After WARPENC_END: what a first pass would have written to its file, if it keeps that in memory, and else "". Valid
 * until the encoder is closed. */
WARPENC_API warpenc_status warpenc_get_pass_text(const warpenc_encoder* encoder, const char** text);

/* ---- Correcting the headers ----
 *
 * The headers declare a level, and whether the frame rate is fixed, before any picture is coded. Where that turns out
 * untrue, an encoder corrects its later keyframes, and warns of a level. A caller that can still change what it wrote
 * does better: it calls warpenc_settings_set_rewritable, shows every packet to an audit, and lets that correct the
 * whole stream. */

typedef struct warpenc_audit warpenc_audit;

/* For the stream of this encoder, or for one joined from several with the same settings. The audit may outlive the
 * encoder, and uses its log callback. */
WARPENC_API warpenc_status warpenc_audit_create(const warpenc_encoder* encoder, warpenc_audit** audit);
WARPENC_API void warpenc_audit_destroy(warpenc_audit* audit);

/* Takes each packet, in decoding order. Its data is not read. */
WARPENC_API warpenc_status warpenc_audit_add(warpenc_audit* audit, const warpenc_packet* packet);

/* Corrects every copy of the headers in place. `file` is a descriptor that is open to read and write. It holds the raw
 * stream, MP4, MOV, AVI, a transport stream, or Matroska without checksums, and is read only if something is wrong. */
WARPENC_API warpenc_status warpenc_audit_correct(const warpenc_audit* audit, int file);

/* ---- Timing ---- */

typedef struct warpenc_stage_time {
  size_t struct_size;
  const char* name;     /* Such as "upload", "search" or "entropy". Valid until the encoder is closed. */
  const char* resource; /* What the stage occupies, such as "host threads" or "anchor chain". Likewise valid. */
  double seconds;       /* Summed over all frames so far. */
  int parallelism;      /* How many of the resource there are. The largest sum of seconds / parallelism over a
                           resource's stages limits the speed. */
} warpenc_stage_time;

/* With the "timing" setting: the stage at `index`, from 0, or WARPENC_END past the last. */
WARPENC_API warpenc_status warpenc_get_stage_time(const warpenc_encoder* encoder, size_t index,
                                                  warpenc_stage_time* stage);

/* NOLINTEND(modernize-*) */

#ifdef __cplusplus
}
#endif

#endif /* WARPENC_WARPENC_H */
