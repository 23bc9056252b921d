find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_compile_options(test_support PRIVATE -O1)
target_link_libraries(test_support PUBLIC ripwalk_model PRIVATE nlohmann_json::nlohmann_json)
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS
             RIPWALK_SOURCE_DIR="${PROJECT_SOURCE_DIR}" RIPWALK_BUILD_DIR="${PROJECT_BINARY_DIR}")

# add_tests(FOLDER library...) builds tests/FOLDER as one program: FOLDER_tests, with _ for /. The
# walkthroughs, and the fixtures in a folder of the same last name, are built with it.
function(add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  string(REPLACE / _ program ${folder}_tests)
  add_executable(${program} ${sources})
  # Unoptimised test code compiles in a third of the time.
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE ${ARGN} test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

  get_filename_component(name ${folder} NAME)
  add_dependencies(${program} fixtures_walkthroughs)
  if(TARGET fixtures_${name})
    add_dependencies(${program} fixtures_${name})
  endif()
endfunction()

foreach(layer model x86 abi attach symbols tracer trace analysis output)
  add_tests(${layer} ripwalk_${layer})
endforeach()
target_sources(output_tests PRIVATE x86/samples.cpp)

add_tests(architecture)

# Each subfolder of end_to_end runs the ripwalk program as a user does.
file(GLOB_RECURSE folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS end_to_end/*.cpp)
list(TRANSFORM folders REPLACE "^(end_to_end/[^/]+)/.*" "\\1")
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  add_tests(${folder})
  string(REPLACE / _ program ${folder}_tests)
  add_dependencies(${program} ripwalk)
endforeach()
add_dependencies(end_to_end_attach_tests fixtures_engines fixtures_hazards fixtures_run)
add_dependencies(end_to_end_kernel_tests fixtures_hazards)
add_dependencies(end_to_end_query_tests fixtures_run)
target_link_libraries(end_to_end_stacks_tests PRIVATE ripwalk_analysis)
target_link_libraries(end_to_end_store_tests PRIVATE ripwalk_replay)
add_dependencies(end_to_end_store_tests fixtures)
target_link_libraries(end_to_end_replay_tests PRIVATE ripwalk_analysis)
add_dependencies(end_to_end_docs_tests fixtures)

# The page is tested in a browser; scripts/install-node-modules fetches what drives it.
file(GLOB page_tests CONFIGURE_DEPENDS page/*_test.js)
foreach(file ${page_tests})
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME Page.${name} COMMAND node ${file})
  set_tests_properties(Page.${name} PROPERTIES TIMEOUT 300
                       ENVIRONMENT RIPWALK_BUILD=${PROJECT_BINARY_DIR})
endforeach()
