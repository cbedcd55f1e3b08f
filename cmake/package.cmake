# The Debian package, which cpack makes from the install rules.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The reckon authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "reckon gives the exact cost of every function, line and instruction of an\n"
  "unmodified program, without hardware counters or privileges. It also samples,\n"
  "traces and simulates. The package includes libreckon and its headers.")
list(JOIN CPACK_DEBIAN_PACKAGE_DESCRIPTION "" CPACK_DEBIAN_PACKAGE_DESCRIPTION)

# cpack's own shlibs file would list the 32-bit library a second time.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs
  "libreckon 0 reckon (>= ${PROJECT_VERSION})\nlibreckon-trace 1 reckon (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps finds the libraries that are linked, but not libpfm, which is loaded on demand.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libpfm4)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libc6-dbg)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
