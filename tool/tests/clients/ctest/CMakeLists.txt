# A project whose tests both pass on their own.
cmake_minimum_required(VERSION 3.16...3.29)
project(scale C)
enable_testing()
find_package(OpenCL REQUIRED)
add_executable(scale scale.c)
target_link_libraries(scale OpenCL::OpenCL)
add_test(NAME right COMMAND scale 1)
add_test(NAME wrong COMMAND scale 2)
