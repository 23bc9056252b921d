# Builds the files of output/html/page into the output layer.
set(page ${PROJECT_SOURCE_DIR}/output/html/page)
set(page_assets ${PROJECT_BINARY_DIR}/generated/page_assets.cpp)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page}/*)
add_custom_command(OUTPUT ${page_assets}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DOUTPUT=${page_assets}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake VERBATIM)
target_sources(ripwalk_output PRIVATE ${page_assets})
