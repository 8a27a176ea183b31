dagcast_layer(study . LINKS dagcast_importers
              PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::Digests)

# The program draws with the Python package's own module.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/dagcast/figures.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dagcast_figures.py SYMBOLIC)

# The report's page, its scripts and the plotting library become part of the program; see report/assets.cpp.
set(small_plotly ${CMAKE_CURRENT_BINARY_DIR}/plotly.min.js)
add_custom_command(OUTPUT ${small_plotly} DEPENDS ${PLOTLY_SCRIPT} VERBATIM COMMENT "Minifying plotly.js"
                   COMMAND ${ESBUILD_PROGRAM} ${PLOTLY_SCRIPT} --minify --legal-comments=eof --log-level=error
                           --outfile=${small_plotly})
file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
set_source_files_properties(report/assets.cpp PROPERTIES
  OBJECT_DEPENDS "${small_plotly};${page_files}"
  COMPILE_DEFINITIONS "DAGCAST_PLOTLY=\"${small_plotly}\";DAGCAST_PAGE=\"${CMAKE_CURRENT_SOURCE_DIR}/report/page/\"")
