# Gives warpenc::shared and warpenc::static, and warpenc::warpenc for the one that BUILD_SHARED_LIBS asks for, or else
# the shared one.
include(${CMAKE_CURRENT_LIST_DIR}/warpenc-targets.cmake)
if(NOT TARGET warpenc::warpenc)
  if(BUILD_SHARED_LIBS OR NOT DEFINED BUILD_SHARED_LIBS)
    add_library(warpenc::warpenc ALIAS warpenc::shared)
  else()
    add_library(warpenc::warpenc ALIAS warpenc::static)
  endif()
endif()
