#include "core/graph/training_notes.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {

std::uint32_t parse_in_flight(std::string_view text) {
  if (lower_case(text) == "all") return kAllInFlight;
  return with_place([] { return "give all, or a number"; },
                    [&] { return static_cast<std::uint32_t>(parse_integer(text, 1, INT32_MAX)); });
}

}  // namespace dagcast
