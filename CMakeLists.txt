cmake_minimum_required(VERSION 4.4)
project(clearwood VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Decision trees and rules that a person can read and check")

include(cmake/CheckCompiler.cmake)

option(CLEARWOOD_TESTS "Build the tests" OFF)
option(CLEARWOOD_FUZZ "Build the fuzzers with the tests; needs Clang" OFF)
option(CLEARWOOD_PLAIN_THREADS "Use std::thread in place of oneTBB, for ThreadSanitizer" OFF)
option(CLEARWOOD_PYTHON "Build the Python package" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The same flags for every release build, so that a wheel runs the code that was tested and timed.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/UnityBuild.cmake)

# No fused multiply-add: a model must not depend on the processor that trained it.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-semantic-interposition -Wall -Wextra -Wshadow)

# Compiled once, and linked into the command, the tests, the Python module and the installed library.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
if(CLEARWOOD_PLAIN_THREADS)
  list(TRANSFORM library_sources REPLACE "src/core/parallel.cpp$" tests/core/std_thread_backend.cpp)
endif()
include(cmake/ReportPage.cmake)
list(APPEND library_sources ${report_page})
# Under a sanitizer, each SIMD target of this file is slow to compile, and takes minutes with UBSan.
if(CLEARWOOD_FUZZ OR CLEARWOOD_PLAIN_THREADS)
  set_source_files_properties(src/split/criteria.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=undefined
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(~(HWY_SCALAR|HWY_EMU128|HWY_AVX2|HWY_BASELINE_NEON))")
endif()
add_library(clearwood STATIC ${library_sources})
add_library(clearwood::clearwood ALIAS clearwood)
target_compile_features(clearwood PUBLIC cxx_std_23)
target_include_directories(clearwood PUBLIC include PRIVATE src)
target_link_libraries(clearwood PRIVATE ${clearwood_dependencies})
enable_unity_build(clearwood)
# A separate object, which bench/serial_share.cpp replaces.
set_source_files_properties(src/core/parallel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CLEARWOOD_FUZZ)
  target_compile_options(clearwood PRIVATE -fsanitize=fuzzer-no-link
    -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/coverage_allowlist.txt)
  target_compile_definitions(clearwood PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main.cpp$")
add_library(clearwood_cli STATIC EXCLUDE_FROM_ALL ${command_sources})
target_include_directories(clearwood_cli PUBLIC src)
target_compile_definitions(clearwood_cli PRIVATE CLEARWOOD_VERSION="${PROJECT_VERSION}")
target_link_libraries(clearwood_cli PUBLIC clearwood ${clearwood_dependencies} PRIVATE CLI11::CLI11)
enable_unity_build(clearwood_cli)

if(NOT SKBUILD)
  add_executable(clearwood_command src/cli/main.cpp)
  set_target_properties(clearwood_command PROPERTIES OUTPUT_NAME clearwood)
  target_link_libraries(clearwood_command PRIVATE clearwood_cli)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
  include(cmake/Install.cmake)
endif()

if(CLEARWOOD_PYTHON)
  add_subdirectory(python)
endif()

if(CLEARWOOD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
