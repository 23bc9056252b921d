# The libraries that ripwalk is built on, all from the system. The least versions are Debian 12's,
# the oldest that it is tested with, but for zlib's and zstd's, which are those that brought
# crc32_z and ZSTD_compressStream2.

function(require_version library found least)
  if(found VERSION_LESS least)
    message(FATAL_ERROR "ripwalk needs ${library} ${least} or later, but found ${found}")
  endif()
endfunction()

# Given a version, find_package would refuse any later simdjson or the next major spdlog.
macro(find_at_least package least)
  find_package(${package} REQUIRED)
  require_version(${package} "${${package}_VERSION}" ${least})
endmacro()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_at_least(CLI11 2.1)
find_at_least(fmt 9.1)
find_at_least(simdjson 3.0)
find_at_least(spdlog 1.10)
find_at_least(zydis 4.0)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw>=0.188 libelf>=0.188)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma>=5.4)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib>=1.2.9)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(unwind REQUIRED libunwind-generic>=1.6)

find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
file(STRINGS ${XBYAK_INCLUDE_DIR}/xbyak/xbyak.h xbyak_version REGEX "^[\t ]*VERSION = 0x")
string(REGEX REPLACE ".*VERSION = 0x(.)(..).*" "\\1.\\2" xbyak_version "${xbyak_version}")
require_version(Xbyak "${xbyak_version}" 6.68)
add_library(xbyak INTERFACE)
target_include_directories(xbyak SYSTEM INTERFACE ${XBYAK_INCLUDE_DIR})

# libiberty has no version and no pkg-config file.
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
add_library(iberty INTERFACE)
target_include_directories(iberty SYSTEM INTERFACE ${IBERTY_INCLUDE_DIR})
target_link_libraries(iberty INTERFACE ${IBERTY_LIBRARY})

# Plain -lunwind would take over ripwalk's own C++ exceptions, so only the remote unwinder is linked.
list(REMOVE_ITEM unwind_LIBRARIES unwind)
add_library(unwind_remote INTERFACE)
target_link_libraries(unwind_remote INTERFACE ${unwind_LIBRARIES})
