# cpack runs this on the staged files, to put them where and how Debian wants them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(CREATE_LINK LICENSE ${share}/doc/reckon/copyright SYMBOLIC)
execute_process(COMMAND gzip -9 --no-name --recursive ${share}/man COMMAND_ERROR_IS_FATAL ANY)
