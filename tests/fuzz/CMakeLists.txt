# The preset "fuzz" builds these. Elsewhere they are only there for the lint to read.
foreach(name settings pass_file cli_text)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE warpenc_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

if(WARPENC_CLI)
  target_sources(fuzz_cli_text PRIVATE ${PROJECT_SOURCE_DIR}/cli/option_values.cpp)
  target_link_libraries(fuzz_cli_text PRIVATE warpenc_media)
endif()
