# CPack reads this once for each kind of package. The .deb depends on the system's libraries.
if(CPACK_GENERATOR STREQUAL DEB)
  list(TRANSFORM CPACK_INSTALL_CMAKE_PROJECTS REPLACE "^ALL$" Unspecified)
endif()
