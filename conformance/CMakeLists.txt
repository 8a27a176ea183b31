dagcast_layer(conformance USES dagcast_sim)
