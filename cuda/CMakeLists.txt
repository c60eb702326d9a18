add_library(warpenc_kernels STATIC runtime/thread_pool.cpp)
target_include_directories(warpenc_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warpenc_kernels PUBLIC Threads::Threads)
