#include <malloc.h>

#include "cli/command_line.hpp"

int main(int argc, char** argv) {
  // A run builds its tables, frees some and builds others. Memory that goes back to the system must be faulted in
  // again.
  constexpr int kMostKeptBytes = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kMostKeptBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kMostKeptBytes);
  return dagcast::run_command_line({argv + 1, argv + argc});
}
