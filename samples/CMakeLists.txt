add_executable(warpenc_sample_i420 encode_i420.c)
target_link_libraries(warpenc_sample_i420 PRIVATE warpenc::warpenc)

add_executable(warpenc_sample_nv12 encode_nv12.cpp)
target_link_libraries(warpenc_sample_nv12 PRIVATE warpenc::warpenc)

if(WARPENC_HAS_CUDA)
  add_executable(warpenc_sample_gpu encode_gpu_frames.cu)
  target_link_libraries(warpenc_sample_gpu PRIVATE warpenc::warpenc)
endif()

if(WARPENC_TESTS)
  enable_testing()
  foreach(format i420 nv12)
    add_test(NAME Samples.${format} COMMAND warpenc_sample_${format} ${format}.h264)
    set_tests_properties(Samples.${format} PROPERTIES LABELS samples PASS_REGULAR_EXPRESSION "wrote 30 frames")
  endforeach()
endif()
