#include "platforms/files/gpu_catalog.hpp"

#include <algorithm>
#include "core/io/document.hpp"
#include "core/registry.hpp"
#include "platforms/files/platform_file.hpp"
#include "platforms/files/presets.hpp"

namespace dagcast {
namespace {

Tree parse_gpu_file(std::string_view name) {
  return parse_tree(std::string(require_named(gpu_models(), name, "GPU model").json), "GPU model " + std::string(name));
}

// A model that is marked as borrowed may replace some of the kin's constants.
void borrow(Tree& own, Tree kins) {
  if (kins.kind == Tree::Kind::null || (own.kind != Tree::Kind::null && !Field(own).find("borrowed"))) return;
  Tree& mark = kins.entry("borrowed");
  mark = {Tree::Kind::scalar, kins.line, mark.key, "true", {}, kins.origin};
  own.inherit(kins);
}

// A file's `base` is the same GPU in all that the file leaves out. Its kin, under `like`, lend the models that it still
// lacks. Power is lent only to a GPU that states its limit.
Tree read_gpu_file(std::string_view name) {
  Tree model = parse_gpu_file(name);
  if (const Tree base = model.take("base"); !base.scalar.empty()) model.inherit(read_gpu_file(base.scalar));
  const Tree kindred = model.take("like");
  Tree& device = model.entry("device");
  for (const Tree& kin : kindred.children) {
    Tree lender = parse_gpu_file(kin.scalar).take("device");
    for (const Tree& kernel : lender.entry("kernel_models").children)
      borrow(device.entry("kernel_models").entry(kernel.key), kernel);
    if (Field(device).find("power_limit")) borrow(device.entry("power_model"), lender.take("power_model"));
  }
  return model;
}

}  // namespace

void expand_gpu_models(Tree& platform) {
  const std::optional<Field> devices = Field(platform).find("devices");
  std::vector<std::pair<std::string, const Preset*>> groups;
  for (const Field& group : devices ? devices->entries() : std::vector<Field>()) {
    if (const auto name = group.find("model")) {
      if (const auto peak = group.find("peak"); peak && name->is_from_command_line() && !peak->is_from_command_line())
        name->fail(
            "the group's own figures would mix with the model's; set the whole group, as in {model: v100, link: ...}");
      groups.emplace_back(group.key(), name->parse([](const std::string& text) {
        return &require_named(gpu_models(), lower_case(text), "GPU model");
      }));
    }
  }
  for (const auto& [name, preset] : groups) {
    Tree model = read_gpu_file(preset->name);
    Tree& group = platform.entry("devices").entry(name);
    group.take("model");
    group.inherit(model.entry("device"));
    // The model's rows, laid out as a platform has them: by kernel, and then by group.
    for (Tree& kernel : model.entry("kernels").children) {
      Tree rows = std::exchange(
          kernel, {.kind = Tree::Kind::map, .line = kernel.line, .key = kernel.key, .origin = kernel.origin});
      rows.key = name;
      kernel.children.push_back(std::move(rows));
    }
    for (const char* table : {"kernels", "sources"}) platform.entry(table).inherit(model.entry(table));
  }
}

std::optional<std::string> find_gpu_model(const std::string& device_name) {
  std::string name = lower_case(device_name);
  std::ranges::replace(name, ' ', '-');
  const std::vector<std::string> words = split(name, '-');
  std::optional<std::string> best;
  // A slice of a card, or a smaller chip that is sold under its name.
  for (const char* word : {"mig", "laptop", "mobile"}) {
    if (std::ranges::count(words, word) > 0) return best;
  }
  for (const Preset& model : gpu_models()) {
    const std::vector<std::string> own = split(model.name, '-');
    const bool matches =
        std::ranges::all_of(own, [&](const std::string& word) { return std::ranges::count(words, word) > 0; });
    if (matches && (!best || own.size() > split(*best, '-').size())) best = model.name;
  }
  return best;
}

DeviceGroup gpu_of_model(const std::string& model) {
  return parse_platform(fmt::format("format: 1\ndevices: {{gpu: {{model: {}}}}}", model), "GPU model " + model,
                        {"devices.gpu.memory=null"})
      .groups.front();
}

}  // namespace dagcast
