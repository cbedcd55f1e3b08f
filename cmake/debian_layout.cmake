# cpack runs this on the staged files, to put them where and how Debian wants them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
# Minimal systems unpack nothing else of this folder, so it cannot be a link.
file(COPY_FILE ${share}/doc/reckon/LICENSE ${share}/doc/reckon/copyright)
execute_process(COMMAND gzip -9 --no-name --recursive ${share}/man COMMAND_ERROR_IS_FATAL ANY)
