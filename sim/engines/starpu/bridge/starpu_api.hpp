#pragma once

// StarPU's headers rename main unless this is defined; in SimGrid mode the helper sees to that itself.
#define main main  // NOLINT(readability-identifier-naming)
#include <starpu.h>
#undef main
