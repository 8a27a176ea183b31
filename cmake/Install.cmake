# What `cmake --install`, the .deb and the wheel hold. Every path inside is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME dagcast)
# In a wheel all this lies beneath the Python package.
set(base .)
if(SKBUILD)
  set(base dagcast/_install)
endif()

# These two have the same search paths in the build. Otherwise CMake adds an empty one, which is the current folder.
set_target_properties(dagcast PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/dagcast" BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(dagcast_sim PROPERTIES INSTALL_RPATH $ORIGIN/dagcast BUILD_WITH_INSTALL_RPATH ON)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${DAGCAST_SIMGRID_PREFIX}/lib ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/dagcast SYMBOLIC)
install(TARGETS dagcast RUNTIME DESTINATION ${base}/bin)
install(TARGETS dagcast_sim LIBRARY DESTINATION ${base}/lib)

# A helper is optional, since scripts/demo builds only the first.
function(install_helper name starpu_mode)
  if(NOT TARGET dagcast-${name})
    return()
  endif()
  set_target_properties(dagcast-${name} PROPERTIES
                        INSTALL_RPATH "$ORIGIN/../../lib;$ORIGIN/../../lib/dagcast;$ORIGIN/../../lib/dagcast/starpu-${starpu_mode}")
  install(TARGETS dagcast-${name} RUNTIME DESTINATION ${base}/libexec/dagcast OPTIONAL)
endfunction()
install_helper(worker simgrid)
install_helper(starpu simgrid)
install_helper(native native)
install_helper(meter native)
install(PROGRAMS calibrate/pytorch/dagcast_measure.py DESTINATION ${base}/libexec/dagcast)
install(FILES python/dagcast/figures.py DESTINATION ${base}/libexec/dagcast RENAME dagcast_figures.py)

# Under the name that the loader asks for, and not as a link, which a wheel cannot hold. A library that looked for
# others in the cache looks in lib/dagcast instead.
function(install_library pattern folder)
  string(CONFIGURE [[
    file(GLOB link "@pattern@")
    if(link)
      file(REAL_PATH "${link}" library)
      cmake_path(GET link FILENAME name)
      set(folder "${CMAKE_INSTALL_PREFIX}/@base@/@folder@")
      file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME ${name} FILES "${library}")
      set(searched "")
      file(READ_ELF "${library}" RPATH searched RUNPATH searched)
      string(FIND "${searched}" "@DAGCAST_SIMGRID_PREFIX@/lib" place)
      if(place GREATER -1)
        file(RPATH_CHANGE FILE "$ENV{DESTDIR}${folder}/${name}" OLD_RPATH "@DAGCAST_SIMGRID_PREFIX@/lib" NEW_RPATH "$ORIGIN/..")
      elseif(name MATCHES simgrid)
        file(RPATH_REMOVE FILE "$ENV{DESTDIR}${folder}/${name}")
      endif()
    endif()]] code @ONLY)
  install(CODE "${code}")
endfunction()
install_library(${DAGCAST_SIMGRID_PREFIX}/lib/libsimgrid.so.* lib/dagcast)
foreach(mode IN ITEMS simgrid native)
  if(TARGET StarPU::${mode})
    install_library(${PROJECT_BINARY_DIR}/starpu-${mode}/lib/libstarpu-1.4.so.? lib/dagcast/starpu-${mode})
  endif()
endforeach()

# It needs NVIDIA's libraries, so no package has it.
if(TARGET dagcast-measure-gpu)
  set_target_properties(dagcast-measure-gpu PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS dagcast-measure-gpu RUNTIME DESTINATION ${base}/bin COMPONENT gpu OPTIONAL)
endif()

foreach(header IN LISTS DAGCAST_POLICY_HEADERS ITEMS sim/request.hpp sim/result.hpp sim/simulate.hpp)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${base}/include/dagcast/${folder})
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/generated/plugin_interface.hpp DESTINATION ${base}/include/dagcast)

write_basic_package_version_file(dagcastConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/dagcastConfig.cmake ${PROJECT_BINARY_DIR}/dagcastConfigVersion.cmake
        DESTINATION ${base}/lib/cmake/dagcast)
install(DIRECTORY platforms/presets schemas examples DESTINATION ${base}/share/dagcast PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md CITATION.cff CONTRIBUTING.md LICENSE DESTINATION ${base}/share/doc/dagcast)
# The notices of what a built copy holds, in Debian's words. They refer to the texts of the common licences.
set(licences ${base}/share/doc/dagcast/licences)
file(GLOB notices /usr/share/doc/libboost1*[0-9]-dev/copyright /usr/share/doc/gcc-*-base/copyright)
foreach(package IN ITEMS libcli11-dev libcsv-dev libdnnl-dev libfmt-dev libhwloc-dev libmd-dev libmetis-dev libonnx-dev
                         libopenblas-pthread-dev libprotobuf-dev libpugixml-dev libudev1 libcap2 libyaml-cpp-dev
                         nlohmann-json3-dev ocl-icd-libopencl1 python3-plotly rapidjson-dev)
  list(APPEND notices /usr/share/doc/${package}/copyright)
endforeach()
foreach(notice IN LISTS notices)
  cmake_path(GET notice PARENT_PATH package)
  cmake_path(GET package FILENAME package)
  install(FILES ${notice} DESTINATION ${licences} RENAME ${package} OPTIONAL)
endforeach()
foreach(text IN ITEMS Apache-2.0 BSD GPL-3 LGPL-2.1)
  install(FILES /usr/share/common-licenses/${text} DESTINATION ${licences} OPTIONAL)
endforeach()
install(FILES ${DAGCAST_SIMGRID_PREFIX}/COPYING DESTINATION ${licences} RENAME simgrid)
install(FILES ${PROJECT_BINARY_DIR}/starpu-simgrid/share/doc/starpu/AUTHORS DESTINATION ${licences} RENAME starpu-authors
        OPTIONAL)
install(DIRECTORY docs DESTINATION ${base}/share/doc/dagcast)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The dagcast developers")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "predicts the makespan and energy of a task graph under a scheduler")
  set(CPACK_PACKAGE_DESCRIPTION "Replays task graphs under SimGrid, with pluggable schedulers and eviction policies.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} dagcast dagcast /)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Our headers include fmt's.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libfmt-dev)
  if(DAGCAST_HAS_NATIVE)
    # Only with this OpenBLAS were the kernels calibrated and tested.
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenblas0-pthread")
  endif()
  include(CPack)
endif()
