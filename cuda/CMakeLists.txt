include(${PROJECT_SOURCE_DIR}/cmake/cpu_targets.cmake)

add_library(warpenc_kernels STATIC
  runtime/back_off.cpp runtime/budget.cpp runtime/cpu_backend.cpp runtime/cpu_target.cpp runtime/device.cpp
  runtime/engine.cpp runtime/queue.cpp runtime/shelf.cpp runtime/thread_pool.cpp runtime/wave.cpp)
target_include_directories(warpenc_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warpenc_kernels PUBLIC Threads::Threads)
set_target_properties(warpenc_kernels PROPERTIES UNITY_BUILD OFF)

if(WARPENC_HAS_CUDA)
  target_sources(warpenc_kernels PRIVATE
    runtime/cuda_backend.cpp runtime/cuda_context.cpp runtime/cuda_probe.cu runtime/cuda_stock.cpp)
  target_compile_definitions(warpenc_kernels PUBLIC WARPENC_HAS_CUDA)
  target_compile_options(warpenc_kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  target_link_libraries(warpenc_kernels PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()

# Writes a source file that instantiates KERNELS, from the headers HEADERS, for one backend.
function(warpenc_instantiate file launcher signature)
  list(TRANSFORM group_HEADERS REPLACE "(.+)" "#include \"cuda/kernels/\\1.h\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" text ${includes} "#include \"cuda/runtime/${launcher}\"\n\nnamespace warpenc::runtime {\n")
  foreach(kernel IN LISTS group_KERNELS)
    string(REPLACE "KERNEL" ${kernel} instance ${signature})
    string(APPEND text "template ${instance};\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/instances/${file})
  file(CONFIGURE OUTPUT ${source} CONTENT "${text}}  // namespace warpenc::runtime\n")
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${ARGN}")
  target_sources(warpenc_kernels PRIVATE ${source})
endfunction()

# Kernels are compiled in a few groups, each once for each backend.
function(warpenc_add_kernels name)
  cmake_parse_arguments(group "" "" "HEADERS;KERNELS" ${ARGN})
  list(TRANSFORM group_HEADERS REPLACE "(.+)" "cuda/kernels/\\1.h" OUTPUT_VARIABLE headers)
  warpenc_compile_for_cpus(warpenc_kernels ${name} HEADERS ${headers} KERNELS ${group_KERNELS})
  warpenc_instantiate(${name}_checked.cpp checked_launch.h "void run_checked<KERNEL>(uint32_t, const void*, int)" -O1)
  if(WARPENC_HAS_CUDA)
    warpenc_instantiate(${name}_gpu.cu gpu_launch.cuh "int launch_on_gpu<KERNEL>(void*, const void*, int)")
  endif()
endfunction()

warpenc_add_kernels(shared
  HEADERS core/deliver core/fill input/ingest lookahead/frame_costs lookahead/brightness lookahead/assign_qp
    lookahead/temporal_filter motion/interpolate
  KERNELS Deliver Fill Ingest Inspect Downscale Survey WideSearch CoarseSearch FrameCost Brightness Brighten Propagate
    ShapeQp AssignQp TemporalFilter Interpolate InterpolateLinearly)
warpenc_add_kernels(input
  HEADERS input/convert input/recolour input/scale input/denoise
  KERNELS ConvertRgb Recolour ScaleDown ScaleAcross Denoise)
warpenc_add_kernels(h264_motion
  HEADERS h264/quick_decide h264/decide h264/settle
  KERNELS h264::Search h264::QuickDecide h264::ListDeepened h264::Decide h264::Settle h264::SettleAhead)
warpenc_add_kernels(h264_coding
  HEADERS h264/probe_intra h264/blank h264/smooth_qp h264/code_inter h264/code_intra h264/pack
  KERNELS h264::ListProbed h264::ProbeIntra h264::Blank h264::SmoothQp h264::ListCoded h264::CodeInter
    h264::OrderIntra h264::CodeIntra h264::Pack)
warpenc_add_kernels(h264_reference
  HEADERS h264/edge_strength h264/deblock
  KERNELS h264::InheritQp h264::EdgeStrength h264::DeblockStrips h264::DeblockColumns)
warpenc_add_kernels(mpeg4
  HEADERS mpeg4/prepare mpeg4/propose mpeg4/measure mpeg4/settle mpeg4/steer mpeg4/code mpeg4/pad
  KERNELS mpeg4::Search mpeg4::Prepare mpeg4::Propose mpeg4::Measure mpeg4::Settle mpeg4::Steer mpeg4::Code
    mpeg4::Pad)
