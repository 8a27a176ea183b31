#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "sim/request.hpp"
#include "sim/result.hpp"

// An unknown figure is null, never 0.
template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(ordered_json& json, const std::optional<Value>& value) {
    json = value ? ordered_json(*value) : ordered_json();
  }
  static void from_json(const ordered_json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Value>());
  }
};

// The library's own macro of this kind does not keep the order of the fields.
#define DAGCAST_JSON_TO(Type, ...)                                                     \
  void to_json(nlohmann::ordered_json& nlohmann_json_j, const Type& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))           \
  }
#define DAGCAST_JSON_FROM(Type, ...)                                                     \
  void from_json(const nlohmann::ordered_json& nlohmann_json_j, Type& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))           \
  }
#define DAGCAST_JSON_FIELDS(Type, ...) DAGCAST_JSON_TO(Type, __VA_ARGS__) DAGCAST_JSON_FROM(Type, __VA_ARGS__)

namespace dagcast {

using Json = nlohmann::ordered_json;

// In messages.cpp, by the macros, which name the parameters their own way.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void to_json(Json& json, const CostShare& share);
void to_json(Json& json, const CriticalPath& path);
void to_json(Json& json, const ExpectedError& error);
void to_json(Json& json, const Reloads& reloads);
void to_json(Json& json, const RunRequest& request);
void from_json(const Json& json, RunRequest& request);
void to_json(Json& json, const TrainingResult& training);
void to_json(Json& json, const WorkerResult& worker);
void to_json(Json& json, const RunResult& result);
void from_json(const Json& json, RunResult& result);
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// Bytes that are not UTF-8, as a user's names may hold, become the replacement character.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// A printed document: the format's version, then the fields.
inline std::string dump_document(const Json& fields) {
  Json document{{"format", 1}};
  document.update(fields);
  return dump(document, 2);
}

}  // namespace dagcast
