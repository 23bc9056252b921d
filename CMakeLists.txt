cmake_minimum_required(VERSION 3.25)
project(ripwalk VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A live instruction tracer for x86-64 Linux programs")

option(RIPWALK_TESTS "Build the tests and their fixtures" OFF)
option(RIPWALK_WERROR "Treat compiler warnings as errors" OFF)
option(RIPWALK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(RIPWALK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
  # As with gcc, the runtime is a shared library, so that a test can preload its own operator new.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-x86_64.so
                    OUTPUT_VARIABLE runtime)
    cmake_path(GET runtime PARENT_PATH runtime_folder)
    add_link_options(-shared-libsan LINKER:-rpath,${runtime_folder})
  endif()
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/syscall_names.cmake)

# A layer may include only the layers that it USES; see docs/architecture.md.
add_layer(model LIBRARIES fmt::fmt)
add_layer(x86 USES model LIBRARIES Zydis::Zydis)
add_layer(abi USES model)
add_layer(attach USES model)
add_layer(symbols USES model x86 abi
          LIBRARIES PkgConfig::elfutils PkgConfig::lzma PkgConfig::zlib iberty unwind_remote)
add_layer(tracer USES model x86 abi attach symbols LIBRARIES xbyak)
add_layer(trace USES model x86 LIBRARIES simdjson::simdjson PkgConfig::zstd PkgConfig::zlib)
add_layer(analysis USES model x86 abi trace)
add_layer(output USES model x86 abi trace analysis LIBRARIES PkgConfig::zlib)
add_layer(replay USES model symbols trace analysis)
add_layer(cli USES model x86 abi attach symbols tracer trace analysis output replay
          LIBRARIES CLI11::CLI11)
include(cmake/page.cmake)
include(cmake/gdb_commands.cmake)

set_property(SOURCE cli/command.cpp PROPERTY COMPILE_DEFINITIONS
             RIPWALK_VERSION="${PROJECT_VERSION}")

add_executable(ripwalk cli/main.cpp)
target_link_libraries(ripwalk PRIVATE ripwalk_cli ripwalk_settings)
include(cmake/packaging.cmake)

add_subdirectory(fixtures)
if(RIPWALK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
