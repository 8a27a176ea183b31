dagcast_layer(core . FLAT)
dagcast_layer(io io USES core PRIVATE PkgConfig::YamlCpp rapidjson ZLIB::ZLIB ${CSV_LIBRARY})
dagcast_layer(graph graph USES io PRIVATE Boost::headers)
