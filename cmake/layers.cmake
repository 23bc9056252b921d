# add_layer(FOLDER [USES layer...] [LIBRARIES target...]) builds a top-level folder as the static
# library ripwalk_FOLDER.

add_library(ripwalk_settings INTERFACE)
target_include_directories(ripwalk_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(ripwalk_settings INTERFACE -Wall -Wextra -Wshadow
                       -Wno-missing-field-initializers $<$<BOOL:${RIPWALK_WERROR}>:-Werror>)
target_link_libraries(ripwalk_settings INTERFACE fmt::fmt spdlog::spdlog Threads::Threads)

function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/cli/main.cpp)
  list(TRANSFORM layer_USES PREPEND ripwalk_)
  add_library(ripwalk_${folder} STATIC ${sources} model/address.h)
  set_target_properties(ripwalk_${folder} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(ripwalk_${folder} PUBLIC ripwalk_settings ${layer_USES}
                        PRIVATE ${layer_LIBRARIES})
endfunction()
