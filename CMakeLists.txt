cmake_minimum_required(VERSION 3.22)
project(reckon VERSION 0.1.0 DESCRIPTION "Exact CPU profiler for x86-64 Linux" LANGUAGES C ASM)

option(RECKON_SANITIZE "Build everything outside the engine's process with ASan and UBSan" OFF)
option(RECKON_WERROR "Treat warnings as errors" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/modules.cmake)
enable_testing()

# Lowest layer first. docs/architecture.md says which folder may include which.
add_subdirectory(src/base)
add_subdirectory(src/x86)
add_subdirectory(src/profile)
add_subdirectory(src/object)
add_subdirectory(src/resolve)
add_subdirectory(src/disasm)
add_subdirectory(src/engine)
add_subdirectory(src/supervise)
add_subdirectory(src/analyse)
add_subdirectory(src/present)
add_subdirectory(src/cli)
add_subdirectory(tests/unit)
