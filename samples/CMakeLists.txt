add_executable(warpenc_sample_i420 encode_i420.c)
target_link_libraries(warpenc_sample_i420 PRIVATE warpenc::warpenc)

add_executable(warpenc_sample_nv12 encode_nv12.cpp)
target_link_libraries(warpenc_sample_nv12 PRIVATE warpenc::warpenc)

add_executable(warpenc_sample_live encode_live.cpp)
target_link_libraries(warpenc_sample_live PRIVATE warpenc::warpenc)

add_executable(warpenc_sample_many encode_many_streams.cpp)
target_link_libraries(warpenc_sample_many PRIVATE warpenc::warpenc)

if(WARPENC_HAS_CUDA)
  add_executable(warpenc_sample_gpu encode_gpu_frames.cu)
  target_link_libraries(warpenc_sample_gpu PRIVATE warpenc::warpenc)
endif()

if(WARPENC_TESTS)
  enable_testing()
  foreach(name i420 nv12 live many)
    add_test(NAME Samples.${name} COMMAND warpenc_sample_${name} ${name}.h264)
    set_tests_properties(Samples.${name} PROPERTIES LABELS samples PASS_REGULAR_EXPRESSION "wrote 30 frames")
  endforeach()
endif()
