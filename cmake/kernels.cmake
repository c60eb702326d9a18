# Compiles kernels for each backend, for each depth of samples, and for each instruction set that the CPU backend can
# choose at run time.

# Only Highway's headers are used, so nothing is linked.
find_path(WARPENC_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED DOC "Where Highway 1.0 or later has its headers")

set(WARPENC_CPU_KERNEL_OPTIONS "" CACHE STRING "Further options for the kernels of the cpu backend, but not of check")

# Sets `lines` to one line for each further argument, which takes the place of the @ in `form`.
function(warpenc_lines lines form)
  string(REPLACE "@" "\\1" form "${form}")
  list(TRANSFORM ARGN REPLACE "(.+)" "${form}")
  list(JOIN ARGN "\n" text)
  set(${lines} "${text}" PARENT_SCOPE)
endfunction()

# Adds a source to `target`, filled in from a template in this folder. Further arguments are its compiler's options.
function(warpenc_add_instances target template file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${file})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${template} ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# Makes the CPU backend's code for KERNELS, from HEADERS, part of `target`, and that of DEEP for 10 bits too. Kernels
# are named as from namespace warpenc.
function(warpenc_compile_for_cpus target name)
  cmake_parse_arguments(arg "" "" "HEADERS;KERNELS;DEEP" ${ARGN})
  warpenc_lines(includes "#include \"@\"" ${arg_HEADERS})
  warpenc_lines(kernels "WARPENC_KERNEL(@)" ${arg_KERNELS} ${arg_DEEP})
  warpenc_lines(deep_kernels "WARPENC_DEEP_KERNEL(@)" ${arg_DEEP})
  warpenc_add_instances(${target} cpu_dispatch.cpp.in ${name}_cpu.cpp)

  set(cpus Baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    list(APPEND cpus Avx2)
  endif()
  # cpu_target.cpp asks the processor for exactly these.
  set(Avx2_options -mavx2 -mbmi -mbmi2 -mfma -mlzcnt -mpopcnt -DHWY_DISABLE_PCLMUL_AES -DHWY_DISABLE_F16C)

  # GCC can give two locals one place on the stack while both are in use (its bug 90348). On Arm it does so in Decide.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(PREPEND WARPENC_CPU_KERNEL_OPTIONS -fstack-reuse=none)
  endif()

  foreach(depth 8 10)
    foreach(cpu IN LISTS cpus)
      string(TOLOWER ${name}_${depth}_${cpu}.cpp file)
      if(kernels)
        warpenc_add_instances(${target} cpu_instances.cpp.in ${file} ${${cpu}_options} ${WARPENC_CPU_KERNEL_OPTIONS})
      endif()
    endforeach()
    warpenc_lines(kernels "WARPENC_KERNEL(@)" ${arg_DEEP})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${WARPENC_HIGHWAY_INCLUDE_DIR})
endfunction()

# The same for the backend whose `launcher` has `result function<Kernel>(argument, jobs, count)`.
function(warpenc_compile_for_launcher target file launcher result function argument)
  cmake_parse_arguments(arg "" "" "HEADERS;KERNELS;DEEP;OPTIONS" ${ARGN})
  warpenc_lines(includes "#include \"@\"" ${arg_HEADERS})
  warpenc_lines(kernels "WARPENC_KERNEL(@)" ${arg_KERNELS} ${arg_DEEP})
  warpenc_add_instances(${target} instances.in ${file} ${arg_OPTIONS})
  if(arg_DEEP)
    warpenc_lines(kernels "WARPENC_KERNEL(@)" ${arg_DEEP})
    warpenc_add_instances(${target} deep_instances.in deep_${file} ${arg_OPTIONS})
  endif()
endfunction()

# The same for all backends.
function(warpenc_compile_kernels target name)
  warpenc_compile_for_cpus(${target} ${name} ${ARGN})
  warpenc_compile_for_launcher(${target} ${name}_checked.cpp checked_launch.h void run_checked uint32_t ${ARGN} OPTIONS -O1)
  if(WARPENC_HAS_CUDA)
    warpenc_compile_for_launcher(${target} ${name}_gpu.cu gpu_launch.cuh int launch_on_gpu void* ${ARGN}
      OPTIONS --expt-relaxed-constexpr)
  endif()
endfunction()
