dagcast_layer(platforms TYPE OBJECT USES dagcast_core)

# Each file in presets/ becomes one entry of a table inside the program.
file(GLOB preset_files CONFIGURE_DEPENDS presets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(preset_table "")
foreach(path IN LISTS preset_files)
  get_filename_component(preset_name ${path} NAME_WE)
  file(READ ${path} preset_text)
  string(APPEND preset_table "{\"${preset_name}\", R\"yaml(${preset_text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/preset_table.inc CONTENT "@preset_table@" @ONLY)
target_include_directories(dagcast_platforms PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
