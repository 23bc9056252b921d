find_package(GTest REQUIRED)
include(GoogleTest)

# add_tests(FOLDER library...) builds tests/FOLDER as one program, FOLDER_tests.
function(add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  # Unoptimised test code compiles in a third of the time.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

foreach(layer model x86 attach symbols tracer analysis output)
  add_tests(${layer} ripwalk_${layer})
endforeach()
