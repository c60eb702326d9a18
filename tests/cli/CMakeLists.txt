if(NOT TARGET warpenc_cli)
  return()
endif()
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# The tests run the program. They share only its owners for libav's objects.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
warpenc_leave_tests_unoptimised(${sources})
add_executable(warpenc_cli_tests ${sources} ${PROJECT_SOURCE_DIR}/cli/libav.cpp)
target_include_directories(warpenc_cli_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(warpenc_cli_tests PRIVATE
  warpenc::warpenc PkgConfig::LIBAV fmt::fmt nlohmann_json::nlohmann_json GTest::gtest_main)
add_dependencies(warpenc_cli_tests warpenc_cli)
gtest_discover_tests(warpenc_cli_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS cli TIMEOUT 300)
