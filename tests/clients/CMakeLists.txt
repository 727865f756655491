# PACKAGE holds the arguments of find_package.
cmake_minimum_required(VERSION 3.16)
project(squares C CXX)
find_package(${PACKAGE} REQUIRED)
foreach(language c cpp)
  add_executable(squares-${language} squares.${language})
  target_link_libraries(squares-${language} OpenCL::OpenCL)
endforeach()
