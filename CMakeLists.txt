cmake_minimum_required(VERSION 3.20...4.0)
project(pvcore LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation could move code between instruction sets.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Threads REQUIRED)
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp PATH_SUFFIXES pythran REQUIRED)

add_library(pvcore_options INTERFACE)
target_include_directories(pvcore_options INTERFACE cpp)
target_include_directories(pvcore_options SYSTEM INTERFACE ${XSIMD_INCLUDE_DIR})
if(MSVC)
  target_compile_options(pvcore_options INTERFACE /utf-8 /bigobj)
  set(flags_avx2 /arch:AVX2)
  set(flags_avx512 /arch:AVX512)
else()
  # Multiply-adds fuse only where a kernel says so, whichever compiler builds it.
  target_compile_options(pvcore_options INTERFACE -Wall -Wextra -ffp-contract=off -fno-math-errno)
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # These releases warn about their own AVX-512 headers.
    list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/*kernels.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM core_sources ${kernel_sources} ${binding_sources})

add_library(pvcore STATIC ${core_sources})
target_link_libraries(pvcore PUBLIC pvcore_options Threads::Threads PRIVATE Eigen3::Eigen)

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}" PVCORE_X86)
set(instruction_sets baseline)
if(PVCORE_X86)
  list(APPEND instruction_sets avx2 avx512)
  target_compile_definitions(pvcore_options INTERFACE PVCORE_X86)
endif()

foreach(set IN LISTS instruction_sets)
  add_library(kernels_${set} OBJECT ${kernel_sources})
  target_link_libraries(kernels_${set} PRIVATE pvcore_options)
  target_compile_definitions(kernels_${set} PRIVATE PVCORE_SET=${set})
  target_compile_options(kernels_${set} PRIVATE ${flags_${set}})
  # A file past GCC's budget for inlining would keep some vectors in memory, at two thirds the speed.
  target_compile_options(kernels_${set} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=400>)
  target_sources(pvcore PRIVATE $<TARGET_OBJECTS:kernels_${set}>)
endforeach()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(_core ${binding_sources})
target_link_libraries(_core PRIVATE pvcore)
install(TARGETS _core DESTINATION pvcore)
