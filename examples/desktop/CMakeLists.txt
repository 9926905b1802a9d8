cmake_minimum_required(VERSION 3.28)
project(desktop LANGUAGES CXX)

find_package(SDL3 REQUIRED)
if(NOT TARGET embodiedhead::embodiedhead)
  find_package(embodiedhead 0.1 REQUIRED)
endif()

add_executable(desktop desktop.cpp)
target_link_libraries(desktop PRIVATE embodiedhead::embodiedhead SDL3::SDL3)
