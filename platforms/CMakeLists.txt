dagcast_layer(platforms . USES graph EXCLUDE "_main\\.cpp$")

add_executable(dagcast-preset-table preset_table_main.cpp)
target_link_libraries(dagcast-preset-table PRIVATE dagcast_core dagcast_io nlohmann_json::nlohmann_json)
set_target_properties(dagcast-preset-table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Each file in these folders becomes one entry of a table inside the program.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
foreach(folder presets runtimes gpus)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.yaml)
  set(table ${CMAKE_CURRENT_BINARY_DIR}/generated/${folder}_table.inc)
  add_custom_command(OUTPUT ${table} DEPENDS dagcast-preset-table ${files} VERBATIM
                     COMMAND dagcast-preset-table ${table} ${files} COMMENT "Making the table of ${folder}")
  target_sources(dagcast_platforms PRIVATE ${table})
endforeach()
target_include_directories(dagcast_platforms PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
