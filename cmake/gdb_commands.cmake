# Builds cli/gdb_commands.py into the cli layer, as the text that cli/gdb.h declares.
set(gdb_script ${PROJECT_SOURCE_DIR}/cli/gdb_commands.py)
set(gdb_source ${PROJECT_BINARY_DIR}/generated/gdb_commands.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${gdb_script})
file(READ ${gdb_script} gdb_text)
file(CONFIGURE OUTPUT ${gdb_source} @ONLY CONTENT [[
#include "cli/gdb.h"
const char* const ripwalk::cli::gdb_commands = R"script(@gdb_text@)script";
]])
target_sources(ripwalk_cli PRIVATE ${gdb_source})
