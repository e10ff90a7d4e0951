# cmake --install build --component program: the command line, its man page and its completions.
include(GNUInstallDirs)

install(TARGETS halotile-cli COMPONENT program)
install(TARGETS halotile-verify halotile-bench COMPONENT program OPTIONAL)

set(man_page ${PROJECT_BINARY_DIR}/halotile.1)
install(CODE "execute_process(COMMAND [[$<TARGET_FILE:halotile-cli>]] help --man OUTPUT_FILE [[${man_page}]]
                              COMMAND_ERROR_IS_FATAL ANY)" COMPONENT program)
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)

function(install_completion shell folder name)
  install(FILES cli/completion/halotile.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name}
          COMPONENT program)
endfunction()
install_completion(bash bash-completion/completions halotile)
install_completion(zsh zsh/site-functions _halotile)
install_completion(fish fish/vendor_completions.d halotile.fish)
