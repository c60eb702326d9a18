# The preset "fuzz" builds these. Elsewhere they are only there for the lint to read.
foreach(name settings pass_file cli_text)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE warpenc_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

if(WARPENC_CLI)
  set(parsers cli/option_values.cpp media/base/video_format.cpp media/files/input_file.cpp media/read/y4m_header.cpp)
  list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
  target_sources(fuzz_cli_text PRIVATE ${parsers})
  target_link_libraries(fuzz_cli_text PRIVATE PkgConfig::LIBAV)
endif()
