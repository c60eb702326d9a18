find_package(GTest REQUIRED)
find_package(PkgConfig REQUIRED)
include(GoogleTest)

# Makes PkgConfig::<name>. Where a module resolves to an archive, its private dependencies are linked too.
function(warpenc_find_modules name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${ARGN})
  if("${${name}_LINK_LIBRARIES};" MATCHES "\\.a;")
    target_link_libraries(PkgConfig::${name} INTERFACE ${${name}_STATIC_LDFLAGS})
  endif()
endfunction()

# Makes a program of the sources in a folder, linked to the further arguments. Optimising GoogleTest's macros takes
# longer than it saves, so only <target>_helpers, which do the heavy work, are optimised.
function(warpenc_add_test_program target folder)
  file(GLOB tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM helpers ${tests})
  add_library(${target}_helpers OBJECT ${helpers})
  target_include_directories(${target}_helpers PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target}_helpers PUBLIC GTest::gtest_main ${ARGN})
  add_executable(${target} ${tests})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(${target} PRIVATE ${target}_helpers)
endfunction()

warpenc_find_modules(TEST_AVCODEC libavcodec libavutil)
warpenc_find_modules(TEST_OPENH264 openh264)

add_library(warpenc_xvid STATIC xvid/decoder.cpp)
target_include_directories(warpenc_xvid PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warpenc_xvid PUBLIC xvidcore)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(warpenc_test_support STATIC ${support_sources})
target_link_libraries(warpenc_test_support PUBLIC warpenc_core PkgConfig::TEST_AVCODEC GTest::gtest)
target_compile_definitions(warpenc_test_support PUBLIC WARPENC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Makes warpenc_<folder>_tests from the sources in a folder, and gives its tests the folder's name as a label.
function(warpenc_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(target warpenc_${folder}_tests)
  warpenc_add_test_program(${target} ${folder} warpenc_test_support ${ARGN})
  if(WARPENC_HAS_CUDA)
    file(GLOB cuda_sources CONFIGURE_DEPENDS ${folder}/*.cu)
    target_sources(${target} PRIVATE ${cuda_sources})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
  foreach(source IN LISTS sources cuda_sources)  # See support/wrap.h.
    file(READ ${source} text)
    string(REGEX MATCHALL "WARPENC_WRAP\\([^\"]*\"[^\"]*" wraps "${text}")
    list(TRANSFORM wraps REPLACE ".*\"" "LINKER:--wrap=")
    target_link_options(${target} PRIVATE ${wraps})
  endforeach()
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${folder} TIMEOUT 900)
endfunction()

warpenc_add_tests(unit)
warpenc_compile_kernels(warpenc_unit_tests_helpers primitives
  HEADERS tests/unit/primitive_kernel.h DEEP test::PrimitiveCheck)
add_test(NAME CpuTargets.ShareNoCode
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-isolation ${CMAKE_NM} $<TARGET_FILE:warpenc_kernels>)
set_tests_properties(CpuTargets.ShareNoCode PROPERTIES LABELS unit)
warpenc_add_tests(conformance PkgConfig::TEST_OPENH264 warpenc_xvid)
warpenc_add_tests(faults)
if(WARPENC_HAS_CUDA)
  add_executable(warpenc_gpu_hog faults/programs/gpu_hog.cu)
  foreach(stub old_driver older_driver)
    add_library(${stub} MODULE faults/programs/old_driver.c)
    target_link_options(${stub} PRIVATE LINKER:-soname,libcuda.so.1)
    set_target_properties(${stub} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
  target_compile_definitions(older_driver PRIVATE OLDER)
  add_dependencies(warpenc_faults_tests warpenc_gpu_hog old_driver older_driver)
endif()

foreach(folder cli benchmark fuzz)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

# The Python package with its adapters and batches, the program on files that ffmpeg makes, playback in Chromium, and the manual's examples.
foreach(folder python adapters batch files browser docs)
  add_test(NAME Pytest.${folder} COMMAND ${PROJECT_SOURCE_DIR}/scripts/python -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(Pytest.${folder} PROPERTIES LABELS ${folder} COST 100 ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endforeach()
set_tests_properties(Pytest.docs PROPERTIES ENVIRONMENT WARPENC_LIBRARY=$<TARGET_FILE:warpenc_shared>)
if(NOT TARGET _native)
  set_tests_properties(Pytest.python Pytest.adapters Pytest.batch PROPERTIES DISABLED ON)
endif()

add_custom_target(check-long
  COMMAND ${CMAKE_COMMAND} -E env WARPENC_TEST_LONG=1 ${PROJECT_BINARY_DIR}/bin/warpenc_conformance_tests --gtest_brief=1
  COMMENT "Running the conformance tests with many more seeds and the largest sizes"
  USES_TERMINAL)
