# ONNX's own library would add to the start of every run, so only its schema is used, with protobuf's light runtime.
set(onnx_code ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(READ ${ONNX_SCHEMA} schema)
if(NOT schema MATCHES "\noption optimize_for")
  string(APPEND schema "\noption optimize_for = LITE_RUNTIME;\n")
endif()
file(CONFIGURE OUTPUT ${onnx_code}/onnx.proto CONTENT "@schema@" @ONLY)
add_custom_command(OUTPUT ${onnx_code}/onnx.pb.cc ${onnx_code}/onnx.pb.h DEPENDS ${onnx_code}/onnx.proto VERBATIM
                   COMMAND protobuf::protoc --cpp_out=${onnx_code} -I ${onnx_code} onnx.proto)
add_library(onnx_schema STATIC ${onnx_code}/onnx.pb.cc)
target_compile_options(onnx_schema PRIVATE -w -O1)
target_include_directories(onnx_schema SYSTEM PUBLIC ${onnx_code})
target_link_libraries(onnx_schema PUBLIC protobuf::libprotobuf-lite)

dagcast_layer(importers . USES platforms workload_files scenario
              LINKS dagcast_workloads dagcast_training dagcast_generators dagcast_workload_files dagcast_sim
              PRIVATE Boost::headers pugixml::pugixml nlohmann_json::nlohmann_json rapidjson onnx_schema)
