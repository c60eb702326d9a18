include(${PROJECT_SOURCE_DIR}/cmake/kernels.cmake)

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

# Kernels are compiled in a few groups. Those under DEEP are marked ForEachDepth, and all the headers of their group
# must compile at each depth.
function(warpenc_add_kernels name)
  cmake_parse_arguments(group "" "" "HEADERS;KERNELS;DEEP" ${ARGN})
  list(TRANSFORM group_HEADERS REPLACE "(.+)" "cuda/kernels/\\1.h")
  warpenc_compile_kernels(warpenc_kernels ${name} HEADERS ${group_HEADERS} KERNELS ${group_KERNELS} DEEP ${group_DEEP})
endfunction()

warpenc_add_kernels(lookahead
  HEADERS core/deliver core/fill lookahead/preview lookahead/frame_costs lookahead/brightness lookahead/assign_qp
  KERNELS Deliver Fill Preview Downscale Survey WideSearch CoarseSearch FrameCost Brightness Brighten Propagate ShapeQp
    AssignQp)
warpenc_add_kernels(pictures
  HEADERS input/convert input/recolour input/scale input/denoise input/ingest lookahead/temporal_filter
    motion/interpolate
  KERNELS InterpolateLinearly
  DEEP ConvertRgb Recolour ScaleDown ScaleAcross Denoise Ingest Inspect TemporalFilter Interpolate)
warpenc_add_kernels(h264_motion
  HEADERS h264/quick_decide h264/decide h264/settle
  KERNELS h264::ListDeepened
  DEEP h264::Search h264::QuickDecide h264::Decide h264::Settle h264::SettleAhead)
warpenc_add_kernels(h264_coding
  HEADERS h264/probe_intra h264/blank h264/prepare_coding h264/pack h264/edge_strength h264/deblock
  KERNELS h264::ListProbed h264::Blank h264::SmoothQp h264::PrepareCoding h264::Pack h264::PrepareEdges
  DEEP h264::ProbeIntra h264::CodeInter h264::CodeIntra h264::DeblockStrips h264::DeblockColumns)
warpenc_add_kernels(h264_cabac HEADERS h264/cabac/binarise KERNELS h264::Binarise h264::DeliverBins)
warpenc_add_kernels(h264_lossless
  HEADERS h264/decide h264/code_lossless
  DEEP h264::DecideLossless h264::ProbeLossless h264::CodeLossless)
warpenc_add_kernels(mpeg4
  HEADERS mpeg4/prepare mpeg4/propose mpeg4/measure mpeg4/settle mpeg4/steer mpeg4/code mpeg4/pad
  KERNELS mpeg4::Search mpeg4::Prepare mpeg4::Propose mpeg4::Measure mpeg4::Settle mpeg4::Steer mpeg4::Code
    mpeg4::Pad)
