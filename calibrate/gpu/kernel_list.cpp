#include "calibrate/gpu/kernel_list.hpp"

#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <sstream>

namespace dagcast::gpu {
namespace {

std::vector<int> parse_numbers(const std::string& text, std::size_t count) {
  std::vector<int> numbers;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, 'x');) {
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), numbers.emplace_back());
    if (error != std::errc() || *end != '\0' || numbers.back() < 1) {
      throw std::invalid_argument("'" + part + "' is not a whole number from 1 to " + std::to_string(INT32_MAX));
    }
  }
  if (numbers.size() != count)
    throw std::invalid_argument("'" + text + "' should be " + std::to_string(count) + " numbers joined by x");
  return numbers;
}

}  // namespace

ListedKernel parse_listed_kernel(const std::string& line) {
  static const KernelTable kKernels = all_kernels();
  static const std::map<std::string, Element> kElements{{"fp64", Element::fp64},
                                                        {"fp32", Element::fp32},
                                                        {"tf32", Element::fp32},
                                                        {"fp16", Element::fp16},
                                                        {"bf16", Element::bf16}};
  std::istringstream words(line);
  std::string kernel;
  std::string precision;
  std::string shape;
  if (!(words >> kernel >> precision >> shape)) throw std::invalid_argument("expected KERNEL PRECISION SHAPE");
  if (!kKernels.contains(kernel))
    throw std::invalid_argument("unknown kernel '" + kernel + "'; those of networks are for dagcast_measure.py");
  if (!kElements.contains(precision)) throw std::invalid_argument("unknown precision '" + precision + "'");
  ListedKernel listed{
      kernel + " " + precision + " " + shape,
      {kernel, kElements.at(precision), precision == "tf32", parse_numbers(shape, kKernels.at(kernel).dimensions)}};
  for (std::string word; words >> word && !word.starts_with('#');) {
    if (word != "power") throw std::invalid_argument("unknown word '" + word + "'");
    listed.wants_power = true;
  }
  return listed;
}

std::vector<ListedKernel> read_kernel_list(const std::string& path) {
  std::ifstream in(path);
  if (!in) throw std::invalid_argument(path + ": cannot read: " + std::strerror(errno));
  std::vector<ListedKernel> kernels;
  int number = 0;
  bool has_any = false;
  for (std::string line; std::getline(in, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    const std::size_t first = line.find_first_not_of(" \t\r");
    if (first == std::string::npos || line[first] == '#') continue;
    has_any = true;
    if (line.substr(0, line.find('#')).find(" pytorch") != std::string::npos) continue;
    try {
      kernels.push_back(parse_listed_kernel(line));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(path + ":" + std::to_string(number) + ": " + error.what());
    }
  }
  if (!has_any) throw std::invalid_argument(path + ": it lists no kernel");
  return kernels;
}

}  // namespace dagcast::gpu
