cmake_minimum_required(VERSION 3.28)
project(
  embodiedhead
  VERSION 0.1.0
  DESCRIPTION "Gives a voice agent a face"
  LANGUAGES C CXX)

option(EMBODIEDHEAD_PROGRAM "Build the program, and with it sound, video and photo support"
       ${PROJECT_IS_TOP_LEVEL})
option(EMBODIEDHEAD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(EMBODIEDHEAD_CORE "Build only the library, its tests and its benchmark, with no network" OFF)
if(EMBODIEDHEAD_CORE)
  set(EMBODIEDHEAD_PROGRAM OFF)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/modules.cmake)
include(cmake/resources.cmake)

add_subdirectory(src)
if(EMBODIEDHEAD_PROGRAM)
  add_subdirectory(tools)
elseif(EMBODIEDHEAD_CORE)
  add_subdirectory(tools/core)
endif()
if(EMBODIEDHEAD_TESTS AND (EMBODIEDHEAD_PROGRAM OR EMBODIEDHEAD_CORE))
  enable_testing()
  add_subdirectory(tests)
endif()
if(EMBODIEDHEAD_TESTS AND EMBODIEDHEAD_PROGRAM)
  add_subdirectory(tools/core)
  add_subdirectory(examples/agent)
  add_subdirectory(examples/desktop)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT EMBODIEDHEAD_CORE)
  include(cmake/install.cmake)
endif()
