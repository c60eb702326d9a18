# Sets WARPENC_HAS_CUDA, and enables the language where nvcc is found.
set(WARPENC_HAS_CUDA OFF)
if(NOT WARPENC_CUDA)
  return()
endif()

set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")  # NVIDIA's installer does not put it there.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)  # The next run looks again.
  if(SKBUILD)  # pip would hide a warning.
    message(FATAL_ERROR "No nvcc was found that works with this C++ compiler. Name one in CUDACXX; pip fetches one if "
      "none is installed, except with --no-build-isolation. "
      "For a package that has only the slow CPU backend, set WARPENC_CUDA=OFF in the environment.")
  endif()
  message(WARNING "No nvcc was found that works with this C++ compiler, so this build has only the slow CPU backend. "
    "Install the CUDA toolkit, or ask for the CPU with -DWARPENC_CUDA=OFF.")
  return()
endif()

set(WARPENC_HAS_CUDA ON)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code serves its own major version from its minor up: 75 is for T4, 80 for A100, A10 and L4, and 90 for H100
  # and H200. Later cards compile the PTX of 90 once, when they first load it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  set(default_architectures ON)
endif()
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
if(default_architectures AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real)  # B200 and B300, which earlier toolkits do not know.
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-Xfatbin=-compress-all>")
# CMake learnt this flag only in 3.25.2, and Debian 12 has 3.25.1.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit 12 REQUIRED)
