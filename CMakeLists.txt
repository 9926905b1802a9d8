cmake_minimum_required(VERSION 3.28)
project(
  embodiedhead
  VERSION 0.1.0
  DESCRIPTION "Gives a voice agent a face"
  LANGUAGES C CXX)

option(EMBODIEDHEAD_PROGRAM "Build the program, and with it sound, video and photo support"
       ${PROJECT_IS_TOP_LEVEL})
option(EMBODIEDHEAD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
include(cmake/resources.cmake)

add_subdirectory(src)
if(EMBODIEDHEAD_PROGRAM)
  add_subdirectory(tools)
endif()
if(EMBODIEDHEAD_TESTS AND EMBODIEDHEAD_PROGRAM)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/agent)
  add_subdirectory(examples/desktop)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
