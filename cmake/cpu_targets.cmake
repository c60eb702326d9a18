# Compiles kernels once for each instruction set that the CPU backend can choose at run time.

# Only Highway's headers are used, so nothing is linked.
find_path(WARPENC_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED DOC "Where Highway 1.0 or later has its headers")

set(WARPENC_CPU_KERNEL_OPTIONS "" CACHE STRING "Further options for the kernels of the cpu backend, but not of check")

# Makes runtime::run_on_cpu for KERNELS, from HEADERS, part of `target`. Kernels are named as from namespace warpenc.
function(warpenc_compile_for_cpus target name)
  cmake_parse_arguments(arg "" "" "HEADERS;KERNELS" ${ARGN})
  list(TRANSFORM arg_HEADERS REPLACE "(.+)" "#include \"\\1\"")
  list(JOIN arg_HEADERS "\n" includes)
  list(TRANSFORM arg_KERNELS REPLACE "(.+)" "WARPENC_KERNEL(\\1)")
  list(JOIN arg_KERNELS "\n" kernels)

  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${name}_cpu.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cpu_dispatch.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})

  set(cpus Baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    list(APPEND cpus Avx2)
  endif()
  # cpu_target.cpp asks the processor for exactly these.
  set(Avx2_options -mavx2 -mbmi -mbmi2 -mfma -mlzcnt -mpopcnt -DHWY_DISABLE_PCLMUL_AES -DHWY_DISABLE_F16C)

  foreach(cpu IN LISTS cpus)
    string(TOLOWER ${cpu} suffix)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${name}_${suffix}.cpp)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cpu_instances.cpp.in ${source} @ONLY)
    set_source_files_properties(${source} PROPERTIES
      COMPILE_OPTIONS "${${cpu}_options};${WARPENC_CPU_KERNEL_OPTIONS}" SKIP_UNITY_BUILD_INCLUSION ON)
    target_sources(${target} PRIVATE ${source})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${WARPENC_HIGHWAY_INCLUDE_DIR})
endfunction()
