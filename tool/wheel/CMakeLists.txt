# Tells the wheel's build backend, scikit-build-core, to run `make` and which files to take.
cmake_minimum_required(VERSION 3.19)
project(ocl-loader LANGUAGES NONE)

set(checkout "${CMAKE_CURRENT_SOURCE_DIR}/../..")
set(private "${CMAKE_CURRENT_BINARY_DIR}/ocl-loader")
# The backend sets CC to Python's compiler, for which cargo would build everything again.
# A wheel cannot hold links, so `cp -L` makes copies of them.
add_custom_target(tool ALL
    COMMAND env -u CC make build/bin/ocl-loader
    COMMAND rm -rf "${private}"
    COMMAND cp -R -L build/lib/ocl-loader "${private}"
    WORKING_DIRECTORY "${checkout}"
    VERBATIM)

install(PROGRAMS "${checkout}/build/bin/ocl-loader" DESTINATION "${SKBUILD_SCRIPTS_DIR}")
# The tool looks in ../lib/ocl-loader. No other program does, so each keeps its own loader.
install(DIRECTORY "${private}" DESTINATION "${SKBUILD_DATA_DIR}/lib")
