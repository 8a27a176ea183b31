dagcast_layer(workloads . FLAT USES graph)
dagcast_layer(training training USES workloads)
dagcast_layer(generators generators USES training)
dagcast_layer(workload_files files USES training PRIVATE rapidjson)
