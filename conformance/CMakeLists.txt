dagcast_layer(conformance . LINKS dagcast_importers)
