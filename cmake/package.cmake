# Installs the library with its pkg-config file and CMake package, and sets up CPack. The installed tree can be moved.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpenc)

install(TARGETS warpenc_shared warpenc_static EXPORT warpenc-targets
  FILE_SET HEADERS COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT warpenc-targets NAMESPACE warpenc:: DESTINATION ${package_folder})
write_basic_package_version_file(warpenc-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/warpenc-config.cmake ${PROJECT_BINARY_DIR}/warpenc-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/warpenc.pc.in warpenc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warpenc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The warpenc authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
