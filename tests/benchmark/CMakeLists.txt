find_package(nlohmann_json 3.9 REQUIRED)
find_package(Python3 3.11 COMPONENTS Interpreter)
find_program(WARPENC_FFMPEG ffmpeg)
warpenc_find_modules(TEST_X264 x264)

file(GLOB sources CONFIGURE_DEPENDS measure/*.cpp)
add_library(warpenc_measure STATIC ${sources})
target_include_directories(warpenc_measure PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warpenc_measure PRIVATE warpenc::warpenc warpenc_xvid PkgConfig::TEST_AVCODEC PkgConfig::TEST_X264)
if(WARPENC_HAS_CUDA)
  target_compile_definitions(warpenc_measure PRIVATE WARPENC_BENCH_CUDA)
  target_link_libraries(warpenc_measure PRIVATE CUDA::cudart_static)
endif()

set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # It only passes JSON about.
add_executable(warpenc_bench main.cpp)
target_link_libraries(warpenc_bench PRIVATE warpenc_measure nlohmann_json::nlohmann_json Threads::Threads)

add_executable(warpenc_benchmark_tests bd_rate_test.cpp comparison_test.cpp landscape.cpp quality_test.cpp)
target_link_libraries(warpenc_benchmark_tests PRIVATE warpenc_measure GTest::gtest_main)
gtest_discover_tests(warpenc_benchmark_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS benchmark TIMEOUT 900)

if(Python3_FOUND AND WARPENC_FFMPEG AND WARPENC_CLI)
  add_test(NAME BenchmarkScript COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run_test.py)
  set_tests_properties(BenchmarkScript PROPERTIES LABELS benchmark TIMEOUT 900
    ENVIRONMENT "WARPENC_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};FFMPEG=${WARPENC_FFMPEG}")
endif()
