# Run by CPack: installs into the package's tree, then applies Debian's conventions to it.
set(tree $ENV{DESTDIR})
if(NOT tree MATCHES "/_CPack_Packages/")
  message(FATAL_ERROR "DESTDIR is '${tree}', which is not a tree of CPack's")
endif()
set(usr ${tree}/usr)

function(run)
  execute_process(COMMAND ${ARGV} OUTPUT_QUIET RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    list(JOIN ARGV " " command)
    message(FATAL_ERROR "failed (${result}): ${command}")
  endif()
endfunction()

run(${CMAKE_COMMAND} --install ${CPACK_FLIPFARM_BUILD} --component flipfarm --prefix /usr --strip)

# A cross build may lack these two.
if(EXISTS ${usr}/${CPACK_FLIPFARM_MAN_PAGE})
  run(gzip -9 --no-name ${usr}/${CPACK_FLIPFARM_MAN_PAGE})
  # Debian's zsh reads site-functions only under /usr/local.
  file(RENAME ${usr}/${CPACK_FLIPFARM_ZSH_FOLDER} ${usr}/share/zsh/vendor-completions)
endif()

file(WRITE ${usr}/share/lintian/overrides/flipfarm "\
# The worker is uploaded to hosts that have none of its libraries.
flipfarm: statically-linked-binary [usr/libexec/flipfarm/flipfarm-worker*]
flipfarm: binary-from-other-architecture [usr/libexec/flipfarm/flipfarm-worker-aarch64]
# Another build of OpenBLAS may be the system's default.
flipfarm: custom-library-search-path RUNPATH /usr/lib/*/openblas-pthread [usr/bin/flipfarm]
")

# Whatever the umask.
run(chmod -R u=rwX,go=rX ${usr})
