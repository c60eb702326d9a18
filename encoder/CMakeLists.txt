find_package(fmt 9 REQUIRED)

# All of the encoder, with its internals visible, for the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpenc_core STATIC ${sources})
target_include_directories(warpenc_core PUBLIC include)
target_compile_definitions(warpenc_core PRIVATE WARPENC_VERSION="${PROJECT_VERSION}")
# Rate control must round alike on every machine.
target_compile_options(warpenc_core PRIVATE -ffp-contract=off)
target_link_libraries(warpenc_core PUBLIC warpenc_kernels fmt::fmt-header-only)

# Shared by default. Declaring BUILD_SHARED_LIBS as an option would change the default of a project that includes ours.
if(BUILD_SHARED_LIBS OR NOT DEFINED BUILD_SHARED_LIBS)
  add_library(warpenc SHARED)
  # Hidden visibility alone still exports the standard library's template instances.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
  target_link_options(warpenc PRIVATE LINKER:--version-script=${exports})
  set_target_properties(warpenc PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
else()
  add_library(warpenc STATIC)
endif()
add_library(warpenc::warpenc ALIAS warpenc)
# The objects themselves, so that the static library is one archive.
target_sources(warpenc PRIVATE $<TARGET_OBJECTS:warpenc_core> $<TARGET_OBJECTS:warpenc_kernels>)
target_sources(warpenc PUBLIC FILE_SET HEADERS BASE_DIRS include
  FILES include/warpenc/warpenc.h include/warpenc/warpenc.hpp)
target_link_libraries(warpenc PRIVATE warpenc_core)
install(TARGETS warpenc FILE_SET HEADERS)
