install(TARGETS postern)
add_custom_command(OUTPUT postern.1.gz DEPENDS postern cmake/manual.sh
                   COMMAND ${PROJECT_SOURCE_DIR}/cmake/manual.sh $<TARGET_FILE:postern> postern.1.gz)
add_custom_target(manual ALL DEPENDS postern.1.gz)
install(FILES ${PROJECT_BINARY_DIR}/postern.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cli/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME postern)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES deploy/debian/postern.apparmor DESTINATION ${CMAKE_INSTALL_DATADIR}/postern)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Postern maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "A TLS-intercepting forward proxy that enforces a host and path allowlist,
stops secrets from leaving, and swaps placeholders for credentials that the
agent never holds.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap (>= 0.5), nftables, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
include(CPack)
