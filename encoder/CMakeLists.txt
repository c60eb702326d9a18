find_package(fmt 9 REQUIRED)

# All of the encoder, with its internals visible, for the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpenc_core STATIC ${sources})
target_include_directories(warpenc_core PUBLIC include)
target_compile_definitions(warpenc_core PRIVATE WARPENC_VERSION="${PROJECT_VERSION}")
# Rate control must round alike on every machine.
target_compile_options(warpenc_core PRIVATE -ffp-contract=off)
target_link_libraries(warpenc_core PUBLIC warpenc_kernels fmt::fmt-header-only)
# The tests watch calls into the first five through the linker. GCC warns of the others' coroutines if they are included.
set_source_files_properties(h264/hand_over.cpp h264/slice_data.cpp
  mpeg4/block_writer.cpp mpeg4/intra_predictor.cpp mpeg4/slice_writer.cpp
  lookahead/analyser.cpp lookahead/frame_types.cpp lookahead/qp_planner.cpp pipeline/group_coder.cpp
  pipeline/scheduler.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(objects $<TARGET_OBJECTS:warpenc_core> $<TARGET_OBJECTS:warpenc_kernels>)

add_library(warpenc_shared SHARED ${objects})
target_link_libraries(warpenc_shared PRIVATE warpenc_core)
# Hidden visibility alone still exports the standard library's template instances.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_link_options(warpenc_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(warpenc_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

# One object with the CUDA runtime inside and only the API global. So its users need no toolkit, and may have their own
# copies of that runtime and of fmt.
set(whole ${CMAKE_CURRENT_BINARY_DIR}/warpenc.o)
# objcopy cannot make a unique symbol local.
set(no_unique_symbols $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
target_compile_options(warpenc_core PRIVATE ${no_unique_symbols})
target_compile_options(warpenc_kernels PRIVATE ${no_unique_symbols})
add_custom_command(OUTPUT ${whole}
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${whole} ${objects}
    $<$<BOOL:${WARPENC_HAS_CUDA}>:${CUDA_cudart_static_LIBRARY}>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=warpenc_* ${whole}
  DEPENDS warpenc_core warpenc_kernels COMMAND_EXPAND_LISTS VERBATIM)
add_library(warpenc_static STATIC ${whole})
set_target_properties(warpenc_static PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(warpenc_static INTERFACE $<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++> m dl rt pthread)

foreach(kind shared static)
  set_target_properties(warpenc_${kind} PROPERTIES OUTPUT_NAME warpenc EXPORT_NAME ${kind})
  target_sources(warpenc_${kind} PUBLIC FILE_SET HEADERS BASE_DIRS include
    FILES include/warpenc/warpenc.h include/warpenc/warpenc.hpp)
  add_library(warpenc::${kind} ALIAS warpenc_${kind})
endforeach()
# Declaring BUILD_SHARED_LIBS as an option would change the default of a project that includes ours.
if(BUILD_SHARED_LIBS OR NOT DEFINED BUILD_SHARED_LIBS)
  add_library(warpenc::warpenc ALIAS warpenc_shared)
else()
  add_library(warpenc::warpenc ALIAS warpenc_static)
endif()
