# The libraries that ripwalk is built on, all from the system.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(zydis REQUIRED)
find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(unwind REQUIRED libunwind-generic)

# Plain -lunwind would take over ripwalk's own C++ exceptions, so only the remote unwinder is linked.
list(REMOVE_ITEM unwind_LIBRARIES unwind)
add_library(unwind_remote INTERFACE)
target_link_libraries(unwind_remote INTERFACE ${unwind_LIBRARIES})
