dagcast_layer(workloads TYPE OBJECT USES dagcast_core)
