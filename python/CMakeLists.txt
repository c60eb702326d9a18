if(NOT SKBUILD)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3.1 CONFIG REQUIRED)

# With nanobind's own code in a package apart, one module serves every Python from 3.10.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_native BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE warpenc_program)
# Archives of FFmpeg's libraries stay hidden, so that PyAV, torchcodec and OpenCV can bring their own.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)

if(SKBUILD)
  install(TARGETS _native DESTINATION warpenc)
  return()
endif()
# This build folder then serves as PYTHONPATH.
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY warpenc)
file(GLOB_RECURSE modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS warpenc/*.py)
foreach(module IN LISTS modules)
  configure_file(${module} ${module} COPYONLY)
endforeach()
