# What `cmake --install` and the packages hold.
include(GNUInstallDirs)

# No INSTALL_RPATH: CMake pads the built program's with empty entries, which mean the current folder.
install(TARGETS verigate COMPONENT program)

function(install_reference kind name folder)
  set(file ${PROJECT_BINARY_DIR}/reference.${kind})
  add_custom_command(OUTPUT ${file} COMMAND verigate completion ${kind} > ${file} DEPENDS verigate)
  add_custom_target(reference_${kind} ALL DEPENDS ${file})
  install(FILES ${file} RENAME ${name} DESTINATION ${folder} COMPONENT program)
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  install_reference(man verigate.1 ${CMAKE_INSTALL_MANDIR}/man1)
  install_reference(bash verigate ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install_reference(zsh _verigate ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES README.md SECURITY.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(PROGRAMS ci/hooks/pre-push DESTINATION ${CMAKE_INSTALL_DATADIR}/verigate COMPONENT program)

# The sandbox and the command rules, as libraries.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/verigate)
install(TARGETS verigate_sandbox verigate_matrix EXPORT verigate-targets ARCHIVE COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/verigate)
install(EXPORT verigate-targets NAMESPACE verigate:: DESTINATION ${package_folder} COMPONENT library)
install(DIRECTORY sandbox matrix DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/verigate COMPONENT library
        FILES_MATCHING PATTERN *.hpp REGEX "/(container|init|native|proxy)$" EXCLUDE)
write_basic_package_version_file(verigate-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/verigate-config.cmake ${PROJECT_BINARY_DIR}/verigate-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs a repository's checks in a sandbox, and signs what passed")
set(CPACK_PACKAGE_CONTACT "The verigate project")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};verigate;program;/")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS git)
include(CPack)
