cmake_minimum_required(VERSION 3.28)
project(agent LANGUAGES CXX)

set(EMBODIEDHEAD_GIT "" CACHE STRING "Build embodiedhead from this git URL, not from an install")
if(EMBODIEDHEAD_GIT)
  include(FetchContent)
  FetchContent_Declare(embodiedhead GIT_REPOSITORY ${EMBODIEDHEAD_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(embodiedhead)
elseif(NOT TARGET embodiedhead::embodiedhead)
  find_package(embodiedhead 0.1 REQUIRED)
endif()

add_executable(agent agent.cpp)
target_link_libraries(agent PRIVATE embodiedhead::embodiedhead)
