dagcast_layer(core TYPE OBJECT USES fmt::fmt PRIVATE Boost::headers PkgConfig::YamlCpp ZLIB::ZLIB ${CSV_LIBRARY})
