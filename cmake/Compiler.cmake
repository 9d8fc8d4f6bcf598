set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)

# A game must give the same bytes from every compiler, so no multiply-add may be fused.
# The other two flags change no result; they let loops with sqrt and comparisons vectorise.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

# The only instruction assumed beyond plain x86-64 (2008 and later). The rest is chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mpopcnt)
endif()

option(FLIPFARM_WERROR "Treat warnings as errors" OFF)
if(FLIPFARM_WERROR)
  add_compile_options(-Werror)
endif()

set(FLIPFARM_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
if(FLIPFARM_SANITIZE)
  add_compile_options(-fsanitize=${FLIPFARM_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_compile_definitions(FLIPFARM_SANITIZED)
  add_link_options(-fsanitize=${FLIPFARM_SANITIZE})
  # Relocating the sanitizers' tables would take a tenth of each of the tests' many short commands.
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()

# For targets without hot loops. Optimising their sanitizer checks takes longer than running them.
function(flipfarm_cold)
  if(FLIPFARM_SANITIZE)
    set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -O0)
  endif()
endfunction()
