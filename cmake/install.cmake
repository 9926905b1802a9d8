include(CMakePackageConfigHelpers)

# Dependencies are looked for beside the library, then where they were at build time, so nothing
# needs activating and the prefix can be moved.
get_target_property(dnnl_library DNNL::dnnl LOCATION)
cmake_path(GET dnnl_library PARENT_PATH dependency_folder)
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
set(installed embodiedhead)
if(EMBODIEDHEAD_PROGRAM)
  list(APPEND installed embodiedhead_program)
  install(DIRECTORY ${resources}/tracker DESTINATION ${CMAKE_INSTALL_DATADIR}/embodiedhead)
  install(TARGETS embodiedhead_program)
endif()
set_target_properties(
  ${installed} PROPERTIES INSTALL_RPATH "${origin}/../${CMAKE_INSTALL_LIBDIR};${dependency_folder}"
                          INSTALL_RPATH_USE_LINK_PATH ON)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/embodiedhead)
install(TARGETS embodiedhead EXPORT embodiedhead-targets)
install(EXPORT embodiedhead-targets NAMESPACE embodiedhead:: DESTINATION ${package})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY models/default DESTINATION ${CMAKE_INSTALL_DATADIR}/embodiedhead)
install(FILES LICENSE docs/licences.md environment.yml models/README.md TYPE DOC)
configure_package_config_file(cmake/embodiedhead-config.cmake.in embodiedhead-config.cmake
                              INSTALL_DESTINATION ${package})
write_basic_package_version_file(embodiedhead-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/embodiedhead-config.cmake
              ${PROJECT_BINARY_DIR}/embodiedhead-config-version.cmake DESTINATION ${package})

set(CPACK_GENERATOR TGZ)
include(CPack)
