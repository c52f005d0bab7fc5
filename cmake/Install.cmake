# The installed library is shared, so a project that uses it needs none of our dependencies' packages.
add_library(clearwood_shared SHARED $<TARGET_OBJECTS:clearwood>)
set_target_properties(clearwood_shared PROPERTIES
  OUTPUT_NAME clearwood
  EXPORT_NAME clearwood
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(clearwood_shared INTERFACE cxx_std_23)
target_link_libraries(clearwood_shared PRIVATE ${clearwood_dependencies})

install(TARGETS clearwood_shared EXPORT clearwood INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS clearwood_command)
install(DIRECTORY include/clearwood TYPE INCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/clearwood)
install(EXPORT clearwood NAMESPACE clearwood:: FILE clearwood-config.cmake DESTINATION ${package_directory})
include(CMakePackageConfigHelpers)
# Source code for an earlier minor version still compiles.
write_basic_package_version_file(clearwood-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/clearwood-config-version.cmake DESTINATION ${package_directory})
