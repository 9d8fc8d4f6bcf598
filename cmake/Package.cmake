# The Debian package: `cpack` in the build folder, or scripts/package.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER flipfarm CACHE STRING "The package's maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "self-play farm for Othello")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "flipfarm trains Othello players by self-play and compares them in matches.
It plays the same games on local threads, SSH hosts, Compute Engine VMs or
a Redis pool, and deploys a farm with Docker Compose or Kubernetes.")

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps accepts any build of OpenBLAS, but the serial one is not safe to call from several
# threads. HTTPS needs the certificates, which libcurl only recommends. SSH hosts need ssh
# and ssh-keygen.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-pthread, ca-certificates, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, redis-server, docker.io, \
docker-compose, kubernetes-client, grhino")

# CPack's own install step would replace the install_manifest.txt of `cmake --install`, and fail
# if root has written that.
set(CPACK_INSTALL_CMAKE_PROJECTS "")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/StagePackage.cmake)
set(CPACK_FLIPFARM_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_FLIPFARM_MAN_PAGE ${CMAKE_INSTALL_MANDIR}/man1/flipfarm.1)
set(CPACK_FLIPFARM_ZSH_FOLDER ${zsh_folder})

include(CPack)
