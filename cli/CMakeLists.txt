find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Optimising CLI11 takes half a minute, and gains nothing.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
list(FILTER sources EXCLUDE REGEX /main\\.cpp$)
add_library(warpenc_program STATIC ${sources})
target_link_libraries(warpenc_program PUBLIC warpenc_media PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
if(NOT WARPENC_CLI)
  return()
endif()

add_executable(warpenc_cli main.cpp)
target_link_libraries(warpenc_cli PRIVATE warpenc_program)

# Relative to the program, so that the installed tree can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(warpenc_cli PROPERTIES OUTPUT_NAME warpenc)
set_property(TARGET warpenc_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS warpenc_cli COMPONENT program)

# The program writes its own manual page and completions, from its table of options.
set(manual ${CMAKE_CURRENT_BINARY_DIR}/warpenc.1)
set(completion ${CMAKE_CURRENT_BINARY_DIR}/warpenc)
add_custom_command(TARGET warpenc_cli POST_BUILD
  COMMAND warpenc_cli --man > ${manual} COMMAND warpenc_cli --completion > ${completion})
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
