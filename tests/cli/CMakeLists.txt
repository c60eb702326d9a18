if(NOT TARGET warpenc_cli)
  return()
endif()
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# The tests run the program. They share only its owners for libav's objects.
warpenc_add_test_program(warpenc_cli_tests . warpenc_media fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(warpenc_cli_tests warpenc_cli)
gtest_discover_tests(warpenc_cli_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS cli TIMEOUT 300)
