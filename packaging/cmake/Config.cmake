# Defines OpenCL::OpenCL, for find_package(OpenCL CONFIG) and find_package(OpenCLICDLoader).
if(NOT TARGET OpenCL::OpenCL)
  get_filename_component(OpenCL_LIBRARY "${CMAKE_CURRENT_LIST_DIR}/../../libOpenCL.so" ABSOLUTE)
  add_library(OpenCL::OpenCL SHARED IMPORTED)
  set_target_properties(OpenCL::OpenCL PROPERTIES
    IMPORTED_LOCATION "${OpenCL_LIBRARY}"
    IMPORTED_SONAME libOpenCL.so.1)

  # The headers are another project's.
  find_path(OpenCL_INCLUDE_DIR CL/cl.h)
  if(TARGET OpenCL::Headers)
    set_target_properties(OpenCL::OpenCL PROPERTIES INTERFACE_LINK_LIBRARIES OpenCL::Headers)
  elseif(OpenCL_INCLUDE_DIR)
    set_target_properties(OpenCL::OpenCL PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${OpenCL_INCLUDE_DIR}")
  endif()
endif()
