dagcast_layer(schedulers USES dagcast_platforms PRIVATE ${METIS_LIBRARY})
