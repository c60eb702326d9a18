# Files in and out, around the codec library's public API. Each folder uses only those before it:
# base, files, read, convert, write, transcode.
find_package(fmt 9 REQUIRED)
find_package(PkgConfig REQUIRED)

# The oldest versions are those of FFmpeg 5.1. Archives also need their private dependencies.
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET GLOBAL
  libavformat>=59.27 libavcodec>=59.37 libavfilter>=8.44 libswscale>=6.7 libavutil>=57.28)
if("${LIBAV_LINK_LIBRARIES};" MATCHES "\\.a;")
  target_link_libraries(PkgConfig::LIBAV INTERFACE ${LIBAV_STATIC_LDFLAGS})
endif()

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(warpenc_media STATIC ${sources})
target_include_directories(warpenc_media PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warpenc_media PUBLIC warpenc::warpenc PkgConfig::LIBAV Threads::Threads ${CMAKE_DL_LIBS}
  $<IF:$<BOOL:${SKBUILD}>,fmt::fmt-header-only,fmt::fmt>)
