# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS ripwalk)
install(FILES packaging/ripwalk.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/ripwalk.bash RENAME ripwalk
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ripwalk authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gdb)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "jq, libc6-dbg, zstd")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "ripwalk runs or joins a native program and records each instruction with the
registers and memory that it touches, by function, line and variable. It also
compares two runs, and follows a value back to where it was made.")
include(CPack)
